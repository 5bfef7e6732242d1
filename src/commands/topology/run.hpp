#pragma once

#include "model/request.hpp"
#include "model/run.hpp"

namespace pcie_bandwidth::commands {

// `survey` has all of a machine's GPUs, from the bus or from an export.
Run describe_topology(const Request& request, Run survey);

}  // namespace pcie_bandwidth::commands
