#pragma once

#include <string>
#include <vector>

#include "runtimes/opencl/api.hpp"

namespace pcie_bandwidth::opencl {

// The loader's platforms, each once, then NVIDIA's if it is installed but not registered.
std::vector<cl::Platform> all_platforms(std::vector<std::string>& notes);

}  // namespace pcie_bandwidth::opencl
