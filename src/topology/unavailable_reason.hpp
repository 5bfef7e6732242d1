#pragma once

#include "topology/clues.hpp"

namespace pcie_bandwidth::topology {

UnavailableReason explain_absence(const Clues& clues);

}  // namespace pcie_bandwidth::topology
