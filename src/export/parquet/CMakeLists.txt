# The program that `memreel export --format parquet` turns into. It is optional, as Debian has no Apache Arrow.
option(MEMREEL_PARQUET "Build Parquet export if Apache Arrow is found" ON)
if(NOT MEMREEL_PARQUET)
  return()
endif()

set(cache "$ENV{XDG_CACHE_HOME}")
if(NOT cache)
  set(cache "$ENV{HOME}/.cache")
endif()
file(GLOB cached_arrows CONFIGURE_DEPENDS "${cache}/memreel/arrow-*/lib/cmake/Parquet")
list(TRANSFORM cached_arrows REPLACE "/lib/cmake/Parquet$" "")
list(SORT cached_arrows COMPARE NATURAL ORDER DESCENDING)
list(APPEND CMAKE_PREFIX_PATH ${cached_arrows})
find_package(Parquet CONFIG QUIET)
if(NOT TARGET Parquet::parquet_shared)
  message(STATUS "Parquet export is left out: Apache Arrow was not found (scripts/install-conda-tools arrow)")
  return()
endif()
get_target_property(library Parquet::parquet_shared LOCATION)
cmake_path(GET library PARENT_PATH library_dir)
set_property(GLOBAL PROPERTY MEMREEL_ARROW_LIBRARY_DIR "${library_dir}")
set_source_files_properties(../parquet_writer.cpp TARGET_DIRECTORY memreel
                            PROPERTIES COMPILE_DEFINITIONS MEMREEL_ARROW_VERSION="${Parquet_VERSION}")

# Only this library sees Arrow's include folder, which has other versions of headers that the rest uses.
add_library(memreel-parquet-file STATIC page.cpp table_file.cpp)
target_link_libraries(memreel-parquet-file PRIVATE Parquet::parquet_shared ${MEMREEL_zstd_LIBRARY})
if(EXISTS "${library_dir}/libstdc++.so")
  target_link_libraries(memreel-parquet-file PRIVATE "${library_dir}/libstdc++.so")
endif()

# What the commands have in common, without compiling it again.
set(objects "$<FILTER:$<TARGET_OBJECTS:memreel>,INCLUDE,\\.o$>")
add_library(memreel-parquet-cli STATIC "$<FILTER:${objects},EXCLUDE,(/main|_command)\\.cpp\\.o$>")
set_target_properties(memreel-parquet-cli PROPERTIES LINKER_LANGUAGE CXX)
add_dependencies(memreel-parquet-cli memreel)

add_executable(memreel-parquet access_table.cpp dataset_folder.cpp lookup_tables.cpp main.cpp)
target_link_libraries(memreel-parquet PRIVATE memreel-parquet-cli memreel-analysis memreel-parquet-file)
set_target_properties(memreel-parquet PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${MEMREEL_PARTS_DIR})
# memreel looks in the cache folder of whoever runs it, and never in its builder's.
cmake_path(IS_PREFIX cache "${library_dir}" NORMALIZE is_cached)
if(NOT is_cached)
  set_target_properties(memreel-parquet PROPERTIES INSTALL_RPATH "${library_dir}")
endif()
install(TARGETS memreel-parquet RUNTIME DESTINATION ${MEMREEL_PARTS_DIR} COMPONENT parquet)
