#pragma once

#include <optional>

namespace pcie_bandwidth::topology {

// Unknown on CPUs that have no flag for it.
std::optional<bool> runs_in_virtual_machine();

}  // namespace pcie_bandwidth::topology
