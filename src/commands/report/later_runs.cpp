#include "commands/report/later_runs.hpp"

#include <algorithm>

namespace pcie_bandwidth::commands {
namespace {

// Of two runs in the same second, neither is known to be the later.
bool is_later(const RunDigest& one, const RunDigest& other) {
  const bool finishes_it = one.host.complete && !other.host.complete && !one.run_id.empty() &&
                           one.run_id == other.run_id;
  return one.host.time > other.host.time || finishes_it;
}

bool covers_all(const std::map<Place, Coverage>& slots, const std::vector<Place>& places,
                const auto& suffices) {
  return std::ranges::all_of(places, [&](const Place& place) {
    const auto slot = slots.find(place);
    return slot != slots.end() && suffices(slot->second);
  });
}

// Copies through the host say nothing about a direct path.
bool repeats_direct_copies(const std::map<Place, Coverage>& later, const RunDigest& run,
                           const std::vector<Place>& places) {
  for (std::size_t position = 0; position < run.sightings.size(); ++position) {
    const std::set<Place>& wanted = run.sightings[position].direct_peers;
    if (wanted.empty()) continue;
    const Place place = place_of(run.host.gpus[position]);
    if (std::ranges::count(places, place) == 0) continue;
    const auto slot = later.find(place);
    if (slot == later.end() || !std::ranges::includes(slot->second.direct_peers, wanted)) {
      return false;
    }
  }
  return true;
}

}  // namespace

void LaterRuns::add(const RunDigest& run) {
  Measured measured{run.host.commands.front(), run.host.gpu_count.value_or(0), {}};
  for (std::size_t position = 0; position < run.sightings.size(); ++position) {
    const FleetGpu& gpu = run.host.gpus[position];
    if (gpu.index) offered_.try_emplace(place_of(gpu), &run);
    if (const auto& coverage = run.sightings[position].coverage) {
      measured.slots.emplace(place_of(gpu), *coverage);
    }
  }
  if (!measured.slots.empty()) runs_.try_emplace(std::move(measured), &run);
}

// Any measurement shows more than a run that only looked.
bool LaterRuns::any(const RunDigest& run, const auto& suffices) const {
  const Command command = run.host.commands.front();
  return std::ranges::any_of(runs_, [&](const auto& entry) {
    const auto& [measured, later] = entry;
    const bool counts = measured.command == command ||
                        (command == Command::topology && !moves_no_data(measured.command));
    return counts && is_later(*later, run) && suffices(measured);
  });
}

bool LaterRuns::clear(const RunDigest& run, const HostFinding& finding) const {
  const bool is_failure = finding.severity == Severity::fail;
  const bool is_missing = finding.code == FindingCode::gpu_missing;
  const auto is_back = [&](const Place& place) {
    return offered_.contains(place) && is_later(*offered_.at(place), run);
  };
  if (is_missing && !is_failure && !finding.places.empty()) {
    return std::ranges::all_of(finding.places, is_back);
  }
  const auto disproves = [&](const Coverage& coverage) {
    return (coverage.passed || !is_failure) &&
           (coverage.verified || finding.code != FindingCode::data_corruption) &&
           (!finding.direction || !coverage.only_direction ||
            coverage.only_direction == finding.direction);
  };
  return any(run, [&](const Measured& later) {
    if (!finding.places.empty()) {
      return covers_all(later.slots, finding.places, disproves) &&
             repeats_direct_copies(later.slots, run, finding.places);
    }
    // Too few GPUs are not mended by a run that merely demands fewer.
    return !is_missing || later.gpu_count > run.host.gpu_count.value_or(0);
  });
}

bool LaterRuns::overrule(const RunDigest& run, const std::vector<Place>& places,
                         Verdict verdict) const {
  return any(run, [&](const Measured& later) {
    const bool is_alarm = verdict == Verdict::warn || verdict == Verdict::fail;
    if (is_alarm && !repeats_direct_copies(later.slots, run, places)) return false;
    return covers_all(later.slots, places, [&](const Coverage& coverage) {
      return coverage.passed || verdict != Verdict::fail;
    });
  });
}

}  // namespace pcie_bandwidth::commands
