# Named libcuda.so.1, in a folder of its own, so that only tests that ask for it find it.
add_library(fake_cuda SHARED fake_cuda.cc fake_work.cc)
traceanalyze_configure(fake_cuda)
target_include_directories(fake_cuda PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_include_directories(fake_cuda SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} "${CUPTI_INCLUDE_DIR}")
target_link_libraries(fake_cuda PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(fake_cuda PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/fake")

function(add_fake_program name)
  add_executable(${name} ${ARGN})
  traceanalyze_configure(${name})
  target_link_libraries(${name} PRIVATE fake_cuda)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/fake")
endfunction()

add_fake_program(fake_program fake_program.cc)
add_fake_program(region_program region_program.cc)
target_link_libraries(region_program PRIVATE traceanalyze_collector)
