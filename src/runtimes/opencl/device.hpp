#pragma once

#include <memory>

#include "ports/numa.hpp"
#include "runtimes/opencl/api.hpp"

namespace pcie_bandwidth::opencl {

std::shared_ptr<Device> make_device(const cl::Device& device);

}  // namespace pcie_bandwidth::opencl
