#pragma once

#include "model/gpu.hpp"
#include "runtimes/opencl/api.hpp"

namespace pcie_bandwidth::opencl {

// What OpenCL knows of a device: its name, kind, memory, PCI address and UUID.
Gpu identify(const cl::Device& device);

}  // namespace pcie_bandwidth::opencl
