cmake_minimum_required(VERSION 3.25)
project(largest-values CXX)

find_package(memreel 0.1 REQUIRED COMPONENTS reader)

add_executable(largest-values largest_values.cpp)
target_link_libraries(largest-values PRIVATE memreel::reader)

add_executable(zero-fields zero_fields.cpp)
target_link_libraries(zero-fields PRIVATE memreel::reader)
