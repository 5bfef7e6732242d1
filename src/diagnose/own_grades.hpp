#pragma once

#include <vector>

#include "model/ids.hpp"

namespace pcie_bandwidth::diagnose {

// In `Run::own`: the GPUs whose rates their command has graded itself. They can pass without a
// result.
struct OwnGrades {
  std::vector<GpuIndex> gpus;

  bool operator==(const OwnGrades&) const = default;
};

}  // namespace pcie_bandwidth::diagnose
