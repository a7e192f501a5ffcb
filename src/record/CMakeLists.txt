find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(memreel-record STATIC ${sources})
target_link_libraries(memreel-record PUBLIC memreel-format Threads::Threads)
