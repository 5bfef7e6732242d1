#include <fmt/core.h>

#include <algorithm>

#include "diagnose/findings/findings.hpp"
#include "diagnose/findings/wording.hpp"
#include "diagnose/grading.hpp"
#include "diagnose/max_link_mode.hpp"
#include "diagnose/steadiness.hpp"
#include "diagnose/thresholds.hpp"

namespace pcie_bandwidth::diagnose {
namespace {

// A soak is its own repetition, and a `check` that came to its end has repeated what it doubted.
bool is_confirmed(const Run& run, const Result& result) {
  return !result.other_readings.empty() || run.command == Command::soak ||
         (run.command == Command::check && run.complete);
}

// The one to hold against the link or --min-rate, which applies however the copy was made.
const Result* result_to_grade(const GpuUnderTest& tested, Direction direction) {
  if (!tested.min_rate) return best_fair_result(tested.run, tested.gpu, direction);
  const auto results = results_of(tested.run, tested.gpu);
  const auto found = std::ranges::find(
      results, direction, [](const Result* result) { return result->key.direction(); });
  return found == results.end() ? nullptr : *found;
}

std::string advice_on_slowness(const GpuUnderTest& tested, Severity severity) {
  if (severity == Severity::info) {
    return fmt::format("Nothing is broken, though the best hosts reach over {} of the link's rate.",
                       percent(threshold::best_share));
  }
  if (tested.min_rate && gradable_link_rate(tested.gpu) && tested.min_rate > tested.gpu.link.rate) {
    return fmt::format("No more than {} can cross its {} link: use a faster slot, or demand less.",
                       to_string(*tested.gpu.link.rate), to_string(tested.gpu.link.mode));
  }
  const auto hops = real_hops_upwards(tested.gpu.link);
  if (hops.empty() || !port_is_known(*hops.back())) {
    return "The path above the GPU is hidden, as in a VM, so the cause may be on the host: a "
           "narrower or shared uplink, or memory on a far NUMA node. Run 'check' there, or send "
           "this result to whoever runs it.";
  }
  return "Run 'matrix' to rule out NUMA placement and 'soak' to look for link errors. Then check "
         "that every memory channel is populated, and the IOMMU and power settings in the BIOS.";
}

std::optional<Swings> swings_of(const GpuUnderTest& tested, const Result& result) {
  const auto& [run, gpu, expected_link, min_rate] = tested;
  if (const Soak* soak = soak_of(run, gpu)) {
    if (!is_undisturbed(run, gpu, result)) return std::nullopt;
    return swings_in(*soak, result.key.direction());
  }
  return is_fair(run, gpu, result) && is_confirmed(run, result) ? swings_in(result) : std::nullopt;
}

}  // namespace

void find_impossible_rate(const GpuUnderTest& tested, Findings& findings) {
  const Gpu& gpu = tested.gpu;
  Sightings seen;
  for (const Direction direction : both_directions) {
    std::optional<Rate> highest;
    for (const Result* result : results_of(tested.run, gpu)) {
      if (result->key.direction() != direction || !is_impossible(gpu, *result)) continue;
      highest = std::max(highest, result->rate);
    }
    if (highest) seen.add(direction, to_string(*highest));
  }
  if (seen.empty()) return;
  findings.push_back(seen.directed(finding_about(
      gpu, FindingCode::impossible_rate, Severity::warn,
      fmt::format("{} measured {}, but its {} link carries at most {}, so the rate is not graded.",
                  label_of(gpu), seen.text(), to_string(gpu.link.mode), to_string(*gpu.link.rate)),
      "Either the driver kept the buffer in host memory, or the link is misreported. Free some of "
      "the card's memory, and compare the link with 'lspci -vv' on the host.")));
}

void find_slow_transfer(const GpuUnderTest& tested, Findings& findings) {
  const Gpu& gpu = tested.gpu;
  if (!rates_count(tested.run, gpu)) return;
  Sightings seen;
  Severity worst = Severity::info;
  for (const Direction direction : both_directions) {
    const Result* const result = result_to_grade(tested, direction);
    const auto severity = result == nullptr ? std::nullopt : slowness_of(tested, *result);
    if (!severity || (severity != Severity::info && !is_confirmed(tested.run, *result))) continue;
    worst = std::max(worst, *severity);
    const auto share = tested.min_rate ? "" : " (" + percent(*result->rate / *gpu.link.rate) + ")";
    seen.add(direction, to_string(*result->rate) + share);
  }
  if (seen.empty()) return;
  const auto yardstick = tested.min_rate
                             ? "but --min-rate demands " + to_string(*tested.min_rate)
                             : fmt::format("of the {} that its {} link carries",
                                           to_string(*gpu.link.rate), to_string(gpu.link.mode));
  findings.push_back(seen.directed(
      finding_about(gpu, FindingCode::slow_transfer, worst,
                    fmt::format("{} moves {}, {}.", label_of(gpu), seen.text(), yardstick),
                    advice_on_slowness(tested, worst))));
}

void find_unsteady_rate(const GpuUnderTest& tested, Findings& findings) {
  if (!rates_count(tested.run, tested.gpu)) return;
  Sightings seen;
  for (const Direction direction : both_directions) {
    for (const Result* result : results_of(tested.run, tested.gpu)) {
      const auto swings =
          result->key.direction() == direction ? swings_of(tested, *result) : std::nullopt;
      if (!swings) continue;
      seen.add(direction, fmt::format("{} times (between {} and {})", swings->falls,
                                      gb_s_text(swings->lowest), to_string(swings->highest)));
      break;
    }
  }
  if (seen.empty()) return;
  findings.push_back(seen.directed(finding_about(
      tested.gpu, FindingCode::unsteady_rate, Severity::warn,
      fmt::format("The rate of {} fell by over {}, {}.", label_of(tested.gpu),
                  percent(1 - threshold::dip_begins), seen.text()),
      "Stop other work on the machine and run 'soak': its timeline shows whether the dips come "
      "with link errors or retraining. If they do not, check temperatures and power saving.")));
}

void find_odd_one_out(const GpuUnderTest& tested, Findings& findings) {
  if (!rates_count(tested.run, tested.gpu)) return;
  Sightings seen;
  for (const Direction direction : both_directions) {
    const Result* const result = best_fair_result(tested.run, tested.gpu, direction);
    if (result == nullptr || !is_confirmed(tested.run, *result)) continue;
    if (const auto typical = outrun_by(tested, *result)) {
      seen.add(direction, fmt::format("{} against {} ({} less)", gb_s_text(*result->rate),
                                      to_string(*typical), percent(1 - *result->rate / *typical)));
    }
  }
  if (seen.empty()) return;
  findings.push_back(seen.directed(finding_about(
      tested.gpu, FindingCode::odd_one_out, Severity::warn,
      fmt::format("{} is slower than GPUs of the same model and link: {}.", label_of(tested.gpu),
                  seen.text()),
      "Swap it with one of them. If the slowness stays with the slot, check that slot's riser and "
      "its node's memory; if it moves, suspect the card.")));
}

}  // namespace pcie_bandwidth::diagnose
