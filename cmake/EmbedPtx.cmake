# CUDA's kernels are part of the program as text, which the driver compiles.
set(ptx_folder ${PROJECT_SOURCE_DIR}/src/runtimes/cuda)
file(READ ${ptx_folder}/kernels.ptx kernel_ptx)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ptx_folder}/kernels.ptx)
configure_file(${ptx_folder}/kernel_ptx.hpp.in generated/kernel_ptx.hpp @ONLY)
