#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "diagnose/findings/findings.hpp"
#include "diagnose/findings/wording.hpp"
#include "diagnose/thresholds.hpp"

namespace pcie_bandwidth::diagnose {
namespace {

constexpr auto signal_advice =
    "Power off, reseat the card and any riser or cable, and run 'soak' again. If it persists, "
    "replace the riser, or set the slot one PCIe generation lower in the BIOS.";

using Counts = std::map<ErrorKind, std::uint64_t>;

std::string errors_text(const Counts& counts) {
  constexpr auto nouns =
      name_list("corrected error", "uncorrectable error", "fatal error", "replay");
  std::vector<std::string> parts;
  for (const auto& [kind, count] : counts) {
    parts.push_back(counted(count, nouns.at(static_cast<std::size_t>(kind))));
  }
  return fmt::format("{}", fmt::join(parts, " and "));
}

// One bad packet is often counted both as an error and as a replay.
std::uint64_t events_in(const Counts& counts) {
  return std::ranges::max_element(counts, {}, &Counts::value_type::second)->second;
}

// A link signals all the time, whether or not it has data to move.
std::optional<double> bit_error_rate(const Hop& hop, Duration watched, const Counts& counts) {
  if (hop.kind == HopKind::tunnel || !hop.rate || watched <= Duration{}) return std::nullopt;
  const double bits = hop.rate->bytes_per_second() * 8 * seconds_in(watched);
  return static_cast<double>(events_in(counts)) / bits;
}

Severity severity_of(const Counts& counts, std::optional<double> error_rate) {
  if (counts.contains(ErrorKind::nonfatal) || counts.contains(ErrorKind::fatal)) {
    return Severity::fail;
  }
  if (events_in(counts) < threshold::telling_error_count) return Severity::info;
  if (!error_rate) return Severity::warn;
  if (*error_rate <= threshold::allowed_bit_error_rate) return Severity::info;
  return *error_rate < threshold::failing_bit_error_rate ? Severity::warn : Severity::fail;
}

Finding judge_errors(const Gpu& gpu, const Hop& hop, const PciAddress& end, const Counts& counts) {
  const auto error_rate = bit_error_rate(hop, *gpu.link.watched, counts);
  const Severity severity = severity_of(counts, error_rate);
  auto message = fmt::format(
      "{} had {} in {}, counted at its {} end, {}", hop_label(gpu, hop.device), errors_text(counts),
      to_string(*gpu.link.watched), end == hop.port ? "upper" : "lower", to_string(end));
  if (error_rate && events_in(counts) >= threshold::telling_error_count) {
    message += fmt::format("; that is a bit error rate of {:.1e}, where PCIe allows {:.0e}",
                           error_rate.value_or(0), threshold::allowed_bit_error_rate);
  }
  const auto* const action = severity == Severity::info
                                 ? "So few do no harm. A longer 'soak' shows whether they grow."
                                 : signal_advice;
  return at_device(finding_about(gpu, FindingCode::link_errors, severity, message + '.', action),
                   end);
}

}  // namespace

void find_link_errors(const GpuUnderTest& tested, Findings& findings) {
  for (const Hop& hop : tested.gpu.link.hops) {
    std::map<PciAddress, Counts> by_end;
    for (const ErrorCount& errors : hop.errors) {
      if (errors.count > 0) by_end[errors.device][errors.kind] += errors.count;
    }
    for (const auto& [end, counts] : by_end) {
      findings.push_back(judge_errors(tested.gpu, hop, end, counts));
    }
  }
}

void find_unstable_links(const GpuUnderTest& tested, Findings& findings) {
  const Gpu& gpu = tested.gpu;
  if (gpu.attachment == Attachment::nvlink_c2c) return;
  const auto& falls = gpu.link.falls;
  for (const Hop& hop : gpu.link.hops) {
    const auto first = std::ranges::find(falls, hop.device, &LinkFall::device);
    if (first == falls.end()) continue;
    auto message = fmt::format("{} fell from {} to {} after {}, while data was moving",
                               hop_label(gpu, hop.device), to_string(first->from),
                               to_string(first->to), to_string(first->time));
    if (const auto count = std::ranges::count(falls, hop.device, &LinkFall::device); count > 1) {
      message += fmt::format(", and fell {}{} times in all",
                             falls.size() == threshold::falls_kept ? "at least " : "", count);
    }
    findings.push_back(at_device(
        finding_about(gpu, FindingCode::link_unstable, Severity::warn, message + '.',
                      std::string("Check the card's temperature and power. ") + signal_advice),
        hop.device));
  }
}

}  // namespace pcie_bandwidth::diagnose
