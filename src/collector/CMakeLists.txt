# CUPTI is loaded at run time, so only its headers are needed.
find_path(CUPTI_INCLUDE_DIR cupti.h REQUIRED
  HINTS ${CUDAToolkit_INCLUDE_DIRS} "${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include"
        "${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include")

# Everything but the entry points, so that tests can link it.
traceanalyze_library(collector_core
  SOURCES
    collector.cc
    run_analyzer.cc
    settings.cc
    calls/api_table.cc
    calls/call_recorder.cc
    calls/driver_arguments.cc
    calls/nvtx.cc
    calls/nvtx_payloads.cc
    calls/thread_state.cc
    cupti/activity_translator.cc
    cupti/buffer_pool.cc
    cupti/cupti.cc
    cupti/cupti_session.cc
    cupti/graph_timing.cc
    cupti/launch_leak.cc
    cupti/other_clients.cc
    deep/content_hash.cc
    deep/deep_observer.cc
    deep/download_watch.cc
    deep/kernel_pointers.cc
    deep/past_python.cc
    deep/upload_watch.cc
    deep/watch_plan.cc
    deep/watchpoint.cc
    host/blocked_state.cc
    host/code_map.cc
    host/frame_rules.cc
    host/host_sampler.cc
    host/mapped_modules.cc
    host/native_frames.cc
    host/proc_file.cc
    host/python_scene.cc
    host/sample_ring.cc
    host/sample_writer.cc
    host/sampling_rounds.cc
    host/stack_copy.cc
    host/thread_probe.cc
    host/thread_roster.cc
    host/watched_thread.cc
    output/background_thread.cc
    output/journal.cc
    output/recording_file.cc
    output/recording_output.cc
    output/standing_definitions.cc
    stacks/loaded_modules.cc
    stacks/promised_uploads.cc
    stacks/python_frames.cc
    stacks/python_layout.cc
    stacks/python_text.cc
    stacks/python_watcher.cc
    stacks/stack_capture.cc
    stacks/stack_memo.cc
    stacks/stack_observer.cc
    stacks/stack_table.cc
    stacks/unwind.cc
    system/fast_clock.cc
    system/loaded_libraries.cc
    system/memory_snapshot.cc
    system/pcie_links.cc
    system/shared_update.cc
    windows/capture_window.cc
    windows/window_history.cc
  LIBRARIES traceanalyze_call_names traceanalyze_format Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(traceanalyze_collector_core SYSTEM PUBLIC
  ${CUDAToolkit_INCLUDE_DIRS} "${CUPTI_INCLUDE_DIR}")
set_target_properties(traceanalyze_collector_core PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

# A guest in other people's programs: it brings its own C++ library, exports only its entry points,
# and stays loaded, since the driver and its own thread call into it until the process ends.
add_library(traceanalyze_collector SHARED
  injection.cc
  public_api.cc)
traceanalyze_configure(traceanalyze_collector)
target_include_directories(traceanalyze_collector PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:include>")
target_link_libraries(traceanalyze_collector PRIVATE traceanalyze_collector_core)
target_link_options(traceanalyze_collector PRIVATE -static-libstdc++ -static-libgcc
  "LINKER:-z,nodelete" "LINKER:--gc-sections"
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(traceanalyze_collector PROPERTIES
  CXX_VISIBILITY_PRESET hidden LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
