#include <fmt/core.h>

#include "commands/report/parts.hpp"
#include "formats/timestamp.hpp"
#include "formats/view/labels.hpp"

namespace pcie_bandwidth::commands {
namespace {

// Hosts' clocks differ a little. A result from further in the future could be of any age.
constexpr std::chrono::seconds clock_skew = std::chrono::minutes(10);

std::string age_text(std::chrono::seconds age) {
  const auto days = std::chrono::floor<std::chrono::days>(age).count();
  return days >= 2 ? fmt::format("{} days", days) : pcie_bandwidth::to_string(Duration(age));
}

void warn_if_stale(FleetHost& host, Duration max_age, std::chrono::sys_seconds now) {
  const auto limit = std::chrono::floor<std::chrono::seconds>(max_age);
  Finding finding{.code = FindingCode::stale_result, .severity = Severity::warn};
  if (now - host.measured > limit) {
    finding.message = fmt::format("Its result dates from {}, {} ago, but --max-age allows {}.",
                                  formats::utc_text(host.measured), age_text(now - host.measured),
                                  age_text(limit));
    finding.action = "Run `check` on this host again, and see why its recurring check has stopped.";
  } else if (host.time - now > clock_skew) {
    finding.message = fmt::format("Its result is dated {}, in the future, so its age is unknown.",
                                  formats::utc_text(host.time));
    finding.action = "Set this host's clock, delete that result, and run `check` again.";
  } else {
    return;
  }
  flag(host, {}, std::move(finding));
}

}  // namespace

void apply_demands(Fleet& fleet, const Demands& demands) {
  for (const Unreadable& input : fleet.unreadable) {
    fleet.findings.push_back(
        {.code = FindingCode::unreadable_result,
         .severity = Severity::warn,
         .message = formats::view::capitalised(to_string(input)) + '.',
         .action = "It may be the result of a failing host. Fetch it again or run that host's "
                   "check again, or remove it if it is no result."});
  }
  if (fleet.hosts.size() < demands.hosts.value_or(0)) {
    fleet.findings.push_back(
        {.code = FindingCode::host_missing,
         .severity = Severity::warn,
         .message = fmt::format("There are results of {}, but --expect-hosts demands {}.",
                                formats::view::counted(fleet.hosts.size(), "host"), *demands.hosts),
         .action = "Compare the hosts in this report with those that were started. One that is "
                   "down writes no result."});
  }
  if (demands.reference) fleet.reference = demands.reference->name;
  for (FleetHost& host : fleet.hosts) {
    if (demands.reference) hold_against(*demands.reference, demands.tolerance, host);
    if (demands.max_age) warn_if_stale(host, *demands.max_age, demands.now);
  }
}

}  // namespace pcie_bandwidth::commands
