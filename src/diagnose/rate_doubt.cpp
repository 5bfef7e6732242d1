#include "diagnose/rate_doubt.hpp"

#include <algorithm>

namespace pcie_bandwidth::diagnose {

std::optional<std::string_view> rate_doubt(const Run& run, const Gpu& gpu) {
  if (gpu.busy == true) return "another process was using the GPU";
  for (const Soak& soak : run.soaks) {
    if (soak.gpu == gpu.index && soak.slowed_by_others) {
      return "other GPUs took a changing share of its bandwidth";
    }
  }
  for (const Finding& finding : run.findings) {
    if (finding.code == FindingCode::impossible_rate && gpu.index &&
        std::ranges::count(finding.gpus, *gpu.index) > 0) {
      return "a rate was above what the link can carry";
    }
  }
  return std::nullopt;
}

}  // namespace pcie_bandwidth::diagnose
