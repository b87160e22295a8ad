find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(support)

add_subdirectory(analysis)
add_subdirectory(base)
