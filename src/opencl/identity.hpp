#pragma once

#include "api.hpp"
#include "pcie_bandwidth/model/gpu.hpp"

namespace pcie_bandwidth::opencl {

// What OpenCL knows of a device: its name, kind, memory, PCI address and UUID.
Gpu identify(const cl::Device& device);

}  // namespace pcie_bandwidth::opencl
