#pragma once

#include <memory>

#include "runtimes/cuda/driver.hpp"

namespace pcie_bandwidth::cuda {

std::shared_ptr<Device> make_device(DeviceHandle device);

}  // namespace pcie_bandwidth::cuda
