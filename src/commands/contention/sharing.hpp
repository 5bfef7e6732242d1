#pragma once

#include <functional>
#include <map>

#include "model/contention.hpp"

namespace pcie_bandwidth::commands {

struct JointRates {
  std::map<GpuIndex, Rate> of;
  Rate total;
};

// Measures these GPUs, listed in ascending order, all at once.
using MeasureJointly = std::function<JointRates(const std::vector<GpuIndex>&)>;

// Finds who slows whom. `gpus` comes in the order of the bus, because neighbours are the likeliest
// to share; others are found too, in more cases.
Contention find_sharing(const std::vector<GpuIndex>& gpus, const MeasureJointly& measure);

}  // namespace pcie_bandwidth::commands
