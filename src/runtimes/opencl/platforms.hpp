#pragma once

#include <string>
#include <vector>

#include "runtimes/opencl/api.hpp"

namespace pcie_bandwidth::opencl {

// The platforms of the registered drivers, each once, then NVIDIA's if it is installed but not
// registered. The machine need not have a loader.
std::vector<cl_platform_id> all_platforms(std::vector<std::string>& failures);

}  // namespace pcie_bandwidth::opencl
