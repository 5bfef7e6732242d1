add_module(model)
add_module(topology USES model LINKS ${HWLOC_LIBRARY} ${CMAKE_DL_LIBS})
add_module(opencl USES model LINKS OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS})
add_module(diagnose USES model)
add_module(measure USES model diagnose LINKS Threads::Threads)
add_module(report USES model LINKS nlohmann_json::nlohmann_json)
add_module(cli USES model topology opencl diagnose measure report LINKS CLI11::CLI11)

set_property(SOURCE model/version.cpp PROPERTY COMPILE_DEFINITIONS PCIEBW_VERSION="${PROJECT_VERSION}")

# The kernels are part of the program.
file(READ opencl/kernels.cl kernel_source)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS opencl/kernels.cl)
configure_file(opencl/kernel_source.hpp.in generated/kernel_source.hpp @ONLY)
target_include_directories(pciebw_opencl PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
# Filling and checking must keep up with memory in every kind of build.
set_source_files_properties(opencl/pattern.cpp PROPERTIES COMPILE_OPTIONS -O3
                            SKIP_PRECOMPILE_HEADERS ON)

add_executable(PCIeBandwidth main.cpp)
target_link_libraries(PCIeBandwidth PRIVATE pciebw_cli)
set_target_properties(PCIeBandwidth PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
