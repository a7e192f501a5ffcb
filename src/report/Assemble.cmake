# cmake -DCHART_JS=FILE -DOUTPUT=FILE -P Assemble.cmake puts the styles and scripts into page/page.html.
# They are those of page/, and the scripts with which the analyses draw their sections.
cmake_minimum_required(VERSION 3.25)
set(folder ${CMAKE_CURRENT_LIST_DIR}/page)

# The hash by which a Content-Security-Policy allows this text and no other. CMake has no base64.
function(policy_hash result text)
  set(alphabet ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/)
  string(SHA256 digits "${text}")
  set(encoded "")
  foreach(start RANGE 0 63 3)
    string(SUBSTRING "${digits}00" ${start} 3 twelve_bits)
    foreach(shift 6 0)
      math(EXPR index "(0x${twelve_bits} >> ${shift}) & 63")
      string(SUBSTRING ${alphabet} ${index} 1 letter)
      string(APPEND encoded ${letter})
    endforeach()
  endforeach()
  string(SUBSTRING ${encoded} 0 43 encoded)
  set(${result} "'sha256-${encoded}='" PARENT_SCOPE)
endfunction()

function(join_files result pattern)
  file(GLOB files ${folder}/${pattern} ${CMAKE_CURRENT_LIST_DIR}/../analysis/*/${pattern})
  set(joined "")
  foreach(file IN LISTS files)
    file(READ ${file} text)
    string(APPEND joined "${text}")
  endforeach()
  set(${result} "${joined}" PARENT_SCOPE)
endfunction()

file(READ ${CHART_JS} CHART) # it starts with its licence notice
join_files(STYLE *.css)
join_files(SCRIPT *.js) # in any order: they only declare, until the document has loaded

file(READ ${folder}/page.html page)
foreach(part STYLE SCRIPT CHART)
  if("${${part}}" MATCHES "</script|</style|<!--")
    message(FATAL_ERROR "The page's ${part} holds ${CMAKE_MATCH_0}, which would end its element")
  endif()
  policy_hash(hash "${${part}}")
  string(REPLACE "@${part}_HASH@" "${hash}" page "${page}")
  string(REPLACE "@${part}@" "${${part}}" page "${page}")
endforeach()
file(WRITE ${OUTPUT} "${page}")
