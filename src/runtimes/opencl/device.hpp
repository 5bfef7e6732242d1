#pragma once

#include <string>

#include "runtimes/opencl/api.hpp"

namespace pcie_bandwidth::opencl {

// Makes no context. `runtime` is the name of the device's platform.
RuntimeDevice runtime_device(cl_device_id device, const std::string& runtime, unsigned platform);

}  // namespace pcie_bandwidth::opencl
