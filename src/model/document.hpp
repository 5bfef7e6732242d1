#pragma once

#include <variant>

#include "model/comparison.hpp"
#include "model/fleet.hpp"
#include "model/run.hpp"

namespace pcie_bandwidth {

// Whatever a command has to show. Every format can show each of them.
using Document = std::variant<Run, Fleet, Comparison>;

}  // namespace pcie_bandwidth
