cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(traceanalyze 0.1 REQUIRED)
add_executable(consumer consumer.cc)
target_link_libraries(consumer PRIVATE traceanalyze::collector)
