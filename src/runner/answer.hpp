#pragma once

#include <vector>

#include "model/run.hpp"

namespace pcie_bandwidth::runner {

// What a command makes of its measurements.
struct Answer {
  Extras own;
  std::vector<Finding> findings;
  std::vector<Recommendation> recommendations;
  std::vector<Soak> soaks;
  std::vector<Latency> latencies;
  std::vector<Measurement> measurements;  // those that the session did not make itself
  std::vector<std::string> notes;
};

}  // namespace pcie_bandwidth::runner
