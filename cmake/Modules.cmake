# Parsing these anew for every file would be two fifths of the build time.
set(common_headers <algorithm> <array> <chrono> <cmath> <filesystem> <functional> <map> <memory>
    <mutex> <optional> <set> <span> <string> <variant> <vector> <fmt/format.h>)

# add_module(NAME [USES module...] [LINKS library...]) builds src/NAME as the library pciebw_NAME.
function(add_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "USES;LINKS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  list(TRANSFORM module_USES PREPEND pciebw_)
  add_library(pciebw_${name} STATIC ${sources})
  target_include_directories(pciebw_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(pciebw_${name} PUBLIC fmt::fmt ${module_USES} PRIVATE ${module_LINKS})
  if(name STREQUAL "model")
    target_precompile_headers(pciebw_model PRIVATE ${common_headers})
  else()
    target_precompile_headers(pciebw_${name} REUSE_FROM pciebw_model)
  endif()
endfunction()
