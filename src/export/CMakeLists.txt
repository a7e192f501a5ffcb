file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(memreel PRIVATE ${sources})

add_subdirectory(parquet)
