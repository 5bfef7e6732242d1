#include "commands/peers/ring.hpp"

#include <algorithm>

#include "commands/peers/paths.hpp"
#include "diagnose/link_thresholds.hpp"
#include "diagnose/max_link_mode.hpp"

namespace pcie_bandwidth::commands::peers {
namespace {

// Staged copies always go all the way up. Direct ones do where ACS sends them there, which can
// seldom be read, so the rates decide: a hop explains steps that all lose, and together fill it.
bool is_filled_by_slowed_steps(const Run& run, const Peers& peers, const Hop& hop,
                               GpuIndex RingStep::*end) {
  Rate load;
  unsigned crossing = 0;
  for (const RingStep& step : peers.ring) {
    const auto& hops = find_gpu(run, step.*end)->link.hops;
    if (std::ranges::count(hops, hop.device, &Hop::device) == 0) continue;
    if (step.direct && !is_over_pcie(peers.find(step.from, step.to)->path)) continue;
    if (!step.is_slowed()) return false;
    load += step.together;
    ++crossing;
  }
  return crossing > 1 && hop.rate && load <= *hop.rate &&
         load >= *hop.rate * diagnose::link_threshold::filled_link;
}

std::optional<PciAddress> hop_shared_by(const Run& run, const Peers& peers, const RingStep& step) {
  if (!step.is_slowed()) return std::nullopt;
  if (step.direct && !is_over_pcie(peers.find(step.from, step.to)->path)) return std::nullopt;
  for (const auto end : {&RingStep::from, &RingStep::to}) {
    for (const Hop* hop : diagnose::real_hops_upwards(find_gpu(run, step.*end)->link)) {
      if (is_filled_by_slowed_steps(run, peers, *hop, end)) return hop->device;
    }
  }
  return std::nullopt;
}

}  // namespace

void name_shared_hops(const Run& run, Peers& peers) {
  for (RingStep& step : peers.ring) step.device = hop_shared_by(run, peers, step);
}

}  // namespace pcie_bandwidth::commands::peers
