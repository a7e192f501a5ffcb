# The page that `memreel report` fills in, put together from page/, the analyses' scripts and Chart.js.
find_file(MEMREEL_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
          DOC "Chart.js 3, as Debian's libjs-chart.js has it")

file(GLOB parts CONFIGURE_DEPENDS page/*.js page/*.css page/*.html ../analysis/*/*.js)
set(list_bytes ${PROJECT_SOURCE_DIR}/cmake/ListBytes.cmake)
add_custom_command(
  OUTPUT page.inc
  COMMAND ${CMAKE_COMMAND} -DCHART_JS=${MEMREEL_CHART_JS} -DOUTPUT=page.html -P ${CMAKE_CURRENT_SOURCE_DIR}/Assemble.cmake
  COMMAND ${CMAKE_COMMAND} -DINPUT=page.html -DOUTPUT=page.inc -P ${list_bytes}
  DEPENDS ${parts} ${MEMREEL_CHART_JS} Assemble.cmake ${list_bytes}
  BYPRODUCTS page.html
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(memreel-report STATIC ${sources} page.inc)
target_include_directories(memreel-report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(memreel-report PUBLIC memreel-analysis memreel-errors)
