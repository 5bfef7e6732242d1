#include <fmt/core.h>

#include "commands/report/census.hpp"
#include "commands/report/parts.hpp"
#include "diagnose/thresholds.hpp"
#include "model/statistics.hpp"

namespace pcie_bandwidth::commands {

using namespace diagnose;

namespace {

// Where a fleet scatters, an outlier must lie five standard deviations out (of 1.4826 spreads
// each), which chance gives about once in three million GPUs.
constexpr double spreads_to_outlier = 5 * 1.4826;
// Healthy virtual machines differ by a fifth. No scatter excuses much more.
constexpr double most_shortfall = 0.30;
// Of two, either could be the odd one.
constexpr std::size_t fewest_for_outliers = 3;

using GroupKey = std::tuple<std::string, unsigned, std::optional<Bytes>, bool, Direction>;

std::optional<GroupKey> group_key(const FleetGpu& gpu, Direction direction) {
  const auto& rate = rate_in(gpu, direction);
  if (!rate || !rate->trusted) return std::nullopt;
  return GroupKey{gpu.model, rate->copying, rate->small_size, rate->remote, direction};
}

FleetGroup group_of(const GroupKey& key, const std::vector<Rate>& rates) {
  const auto& [model, copying, small_size, remote, direction] = key;
  FleetGroup group{model, direction, copying, small_size, remote, *median(rates), {}, rates};
  if (rates.size() >= fewest_for_outliers) {
    const double scatter = spreads_to_outlier * spread(rates).value_or(0);
    group.threshold =
        group.median * (1 - std::clamp(scatter, threshold::odd_deficit, most_shortfall));
  }
  return group;
}

// Peers that may have stayed in the CPU's cache set too high a mark for a rate that cannot have.
struct Peers {
  FleetGroup all;
  std::optional<Rate> uncached_threshold;
};

Peers peers_of(const GroupKey& key, const std::vector<Rate>& rates,
               const Census<GroupKey, Rate>& uncached) {
  Peers peers{group_of(key, rates), std::nullopt};
  if (peers.all.threshold && uncached.values().contains(key)) {
    peers.uncached_threshold =
        std::max(group_of(key, uncached.values().at(key)).threshold.value_or(Rate{}),
                 *peers.all.threshold * (1 / threshold::most_gain_from_cache));
  }
  return peers;
}

// A slot that is as slow in most machines was built so.
using SlotRates = Census<std::pair<GroupKey, Place>, Rate>;

void grade_rates(FleetHost& host, FleetGpu& gpu, const std::map<GroupKey, Peers>& groups,
                 const SlotRates& slots) {
  Finding finding{.code = FindingCode::odd_one_out};
  for (const Direction direction : both_directions) {
    const auto key = group_key(gpu, direction);
    if (!key) continue;
    const auto& [group, uncached_threshold] = groups.at(*key);
    FleetRate& rate = *rate_in(gpu, direction);
    if (group.rates.size() > 1) rate.deviation = rate.rate / group.median - 1;
    const auto in_slot = slots.usual({*key, place_of(gpu)});
    rate.outlier = rate.rate < group.threshold &&
                   (rate.may_be_cached || rate.rate < uncached_threshold) &&
                   (!in_slot || rate.rate < *in_slot * (1 - threshold::odd_deficit / 2));
    if (!rate.outlier) continue;
    const bool first = finding.message.empty();
    finding.direction = first ? std::optional(direction) : std::nullopt;
    finding.message +=
        fmt::format("{} {} {}, {:.0f}% below the median of {} {} ({})",
                    first ? subject_for(gpu) + " moves" : ", and", to_string(rate.rate),
                    name_of(direction), -100 * *rate.deviation, group.rates.size(),
                    first ? gpu.model : "such GPUs", to_string(group.median));
  }
  if (finding.message.empty()) return;
  finding.message += '.';
  finding.action =
      "Run `check` on this host again while it is idle. If the GPU is still slow, swap it with a "
      "neighbour to see whether the fault follows the card or the slot.";
  flag_outlier(host, &gpu, std::move(finding));
}

}  // namespace

std::vector<FleetGroup> compare_rates(std::vector<FleetHost>& hosts) {
  Census<GroupKey, Rate> models;
  Census<GroupKey, Rate> uncached;
  SlotRates slots;
  for (const FleetHost& host : hosts) {
    for (const FleetGpu& gpu : host.gpus) {
      for (const Direction direction : both_directions) {
        const auto key = group_key(gpu, direction);
        if (!key) continue;
        const FleetRate& rate = *rate_in(gpu, direction);
        models.add(*key, rate.rate);
        if (!rate.may_be_cached) uncached.add(*key, rate.rate);
        slots.add({*key, place_of(gpu)}, rate.rate);
      }
    }
  }
  models.close();
  uncached.close();
  slots.close();
  std::map<GroupKey, Peers> groups;
  for (const auto& [key, rates] : models.values()) groups[key] = peers_of(key, rates, uncached);
  for (FleetHost& host : hosts) {
    for (FleetGpu& gpu : host.gpus) grade_rates(host, gpu, groups, slots);
  }
  std::vector<FleetGroup> listed;
  listed.reserve(groups.size());
  for (auto& [key, peers] : groups) listed.push_back(std::move(peers.all));
  return listed;
}

}  // namespace pcie_bandwidth::commands
