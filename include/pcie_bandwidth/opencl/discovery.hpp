#pragma once

#include <memory>

#include "pcie_bandwidth/ports/gpu_runtime.hpp"
#include "pcie_bandwidth/ports/numa.hpp"

namespace pcie_bandwidth::opencl {

// For a run that times kernels. Call it before any thread starts, since it sets a variable.
void flush_caches_between_kernels();

// Asks every platform, in the loader's order. Makes no context.
Offers find_offers(const std::shared_ptr<const Numa>& numa);

}  // namespace pcie_bandwidth::opencl
