find_package(nlohmann_json REQUIRED GLOBAL)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(memreel-output STATIC ${sources})
target_link_libraries(memreel-output PUBLIC memreel-query nlohmann_json::nlohmann_json)
