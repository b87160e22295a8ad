cmake_minimum_required(VERSION 3.22)
# Not CMake's -O3, which takes much longer to compile.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags for release builds")
project(traceanalyze VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Explains why CUDA transfers did not overlap, and what a fix would save")

option(TRACEANALYZE_CUDA "Build the collector and workloads if the CUDA Toolkit is found" ON)
option(TRACEANALYZE_STATIC "Link Abseil and libarchive statically if the system has them so" ON)
option(TRACEANALYZE_TESTS "Build the tests" ON)
option(TRACEANALYZE_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Targets)
include(Sanitizers)
include(Embed)
include(Cuda)

find_package(absl REQUIRED)
find_package(CLI11 REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
include(StaticLibraries)

# A folder may use only those above it.
add_subdirectory(src/base)

add_subdirectory(src/format)
if(TRACEANALYZE_HAVE_CUDA)
  add_subdirectory(src/collector)
endif()

add_subdirectory(src/trace)
add_subdirectory(src/symbols)
add_subdirectory(src/readers)
add_subdirectory(src/launcher)
add_subdirectory(src/calibration)

add_subdirectory(src/program)
add_subdirectory(src/analysis)
add_subdirectory(src/hazards)
add_subdirectory(src/rules)

add_subdirectory(src/report)
add_subdirectory(src/segments)
add_subdirectory(src/compare)
add_subdirectory(src/watch)

add_subdirectory(src/cli)

if(TRACEANALYZE_HAVE_CUDA)
  add_subdirectory(workloads)
endif()

add_subdirectory(bench/scale)
add_subdirectory(bench/sites)

include(Install)

if(TRACEANALYZE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
