find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(support)

add_subdirectory(analysis)
add_subdirectory(base)
add_subdirectory(calibration)
add_subdirectory(workloads)
