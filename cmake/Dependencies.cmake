find_package(Threads REQUIRED)
find_path(OpenCL_INCLUDE_DIRS CL/cl_icd.h REQUIRED)  # the loader is opened at run time
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(HWLOC_INCLUDE_DIR hwloc.h REQUIRED)
find_library(HWLOC_LIBRARY hwloc REQUIRED)

# Clang mangles one of fmt 9's names unlike GCC, which built the distribution's library.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_compile_definitions(FMT_HEADER_ONLY)
endif()
