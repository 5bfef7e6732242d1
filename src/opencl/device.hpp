#pragma once

#include <memory>

#include "api.hpp"
#include "pcie_bandwidth/ports/numa.hpp"

namespace pcie_bandwidth::opencl {

std::shared_ptr<Device> make_device(const cl::Device& device, std::shared_ptr<const Numa> numa);

}  // namespace pcie_bandwidth::opencl
