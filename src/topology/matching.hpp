#pragma once

#include "topology/sysfs.hpp"

// Pairs the GPUs that OpenCL offers with the cards on the bus.
namespace pcie_bandwidth::topology {

// Gives each ambiguous address its domain, where just one card fits.
void settle_addresses(std::vector<Gpu>& offered, const std::vector<BusCard>& cards);

bool could_be(const Gpu& offered, const BusCard& card);

}  // namespace pcie_bandwidth::topology
