#include "commands/compare/comparison.hpp"

#include <algorithm>

namespace pcie_bandwidth {

std::string to_string(const Figure& figure) {
  if (const auto* rate = std::get_if<Rate>(&figure)) return to_string(*rate);
  return to_string(std::get<Duration>(figure));
}

std::string to_string(const Change& change) {
  return change.what + ": " + change.before + " -> " + change.after;
}

bool concerns(const Finding& finding, const ComparedGpu& gpu) {
  const bool in_old_run_only =
      gpu.presence == Presence::left_out || (gpu.presence == Presence::gone && gpu.changes.empty());
  if (finding.gpus.empty() || in_old_run_only) return gpu.pci && finding.device == gpu.pci;
  return std::ranges::count(finding.gpus, gpu.index) > 0;
}

bool is_regression(const ComparedGpu& gpu) {
  return gpu.presence == Presence::gone ||
         std::ranges::find(gpu.cases, Outcome::worse, &ComparedCase::outcome) != gpu.cases.end();
}

bool is_regression(const Comparison& comparison) {
  return !comparison.findings.empty() ||
         std::ranges::any_of(comparison.gpus, [](const auto& gpu) { return is_regression(gpu); });
}

}  // namespace pcie_bandwidth
