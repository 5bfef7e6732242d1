# The tests put this folder first on the library path, so that it hides a real NVIDIA driver.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# It is also preloaded into programs that start ours, which have no sanitizer.
add_library(test_clock SHARED clock/clock.cpp)
target_compile_options(test_clock PRIVATE -fno-sanitize=all)
target_link_options(test_clock PRIVATE -fno-sanitize=all)

file(GLOB layer_sources CONFIGURE_DEPENDS *.cpp)
# One library is both the layer and NVIDIA's unregistered OpenCL driver, since they share state.
add_library(test_layer MODULE ${layer_sources})
compile_by_folder(test_layer)
set_target_properties(test_layer PROPERTIES OUTPUT_NAME nvidia-opencl SUFFIX .so.1)
target_compile_definitions(test_layer PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_include_directories(test_layer PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_libraries(test_layer PRIVATE test_clock nlohmann_json::nlohmann_json Threads::Threads)
# The loader exports functions of the same names as ours.
target_link_options(test_layer PRIVATE LINKER:-Bsymbolic-functions)

add_library(test_nvml MODULE nvml/nvml.cpp)
set_target_properties(test_nvml PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1)
