# A user's project, which gets memreel from a prefix or from a git URL.
cmake_minimum_required(VERSION 3.25)
project(shop C CXX)

if(MEMREEL_URL)
  include(FetchContent)
  FetchContent_Declare(memreel GIT_REPOSITORY "${MEMREEL_URL}" GIT_TAG "${MEMREEL_COMMIT}")
  FetchContent_MakeAvailable(memreel)
  add_executable(largest-values "${memreel_SOURCE_DIR}/examples/custom-analysis/largest_values.cpp")
  target_link_libraries(largest-values PRIVATE memreel::reader)
else()
  find_package(memreel 0.1 REQUIRED COMPONENTS instrument guard)
endif()

add_library(restock STATIC restock.c)
target_link_libraries(restock memreel::annotations)
memreel_instrument(restock SKIP "never_*")

add_executable(shop shop.cpp)
target_link_libraries(shop PRIVATE restock)
target_compile_options(shop PRIVATE -Werror $<$<CXX_COMPILER_ID:GNU>:-Wlogical-op>)
memreel_instrument(shop)

add_executable(plain-shop shop.cpp)
target_link_libraries(plain-shop PRIVATE restock)
install(TARGETS plain-shop)

add_executable(logged-shop shop.cpp restock.c)
memreel_instrument(logged-shop LOG ONLY restock)

find_library(llvm NAMES LLVM-22 LLVM-19 REQUIRED)
add_executable(guarded guarded.c)
target_link_libraries(guarded PRIVATE memreel::guard ${llvm})

enable_testing()
add_test(NAME recorded COMMAND memreel::memreel record -- $<TARGET_FILE:shop>)
