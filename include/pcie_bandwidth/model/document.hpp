#pragma once

#include <variant>

#include "pcie_bandwidth/model/comparison.hpp"
#include "pcie_bandwidth/model/fleet.hpp"
#include "pcie_bandwidth/model/run.hpp"

namespace pcie_bandwidth {

// Whatever a command has to show. Every format can show each of them.
using Document = std::variant<Run, Fleet, Comparison>;

}  // namespace pcie_bandwidth
