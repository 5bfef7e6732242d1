#include <algorithm>

#include "commands/compare/parts.hpp"

namespace pcie_bandwidth::commands {

std::vector<Finding> new_alarms(const Run& before, const Run& after, const Renumbering& matches) {
  const auto is_old = [&](const Finding& alarm) {
    const auto had = [&](const auto& fits) {
      return std::ranges::any_of(before.findings, [&](const Finding& old) {
        return old.code == alarm.code && old.severity >= alarm.severity && fits(old);
      });
    };
    if (alarm.gpus.empty()) {
      return had(
          [&](const Finding& old) { return old.gpus.empty() && old.device == alarm.device; });
    }
    return std::ranges::all_of(alarm.gpus, [&](GpuIndex gpu) {
      return had([&](const Finding& old) {
        return std::ranges::any_of(old.gpus, [&](GpuIndex was) {
          return matches.contains(was) && matches.at(was) == gpu;
        });
      });
    });
  };
  std::vector<Finding> alarms = after.findings;
  std::erase_if(alarms,
                [&](const Finding& one) { return one.severity == Severity::info || is_old(one); });
  return alarms;
}

}  // namespace pcie_bandwidth::commands
