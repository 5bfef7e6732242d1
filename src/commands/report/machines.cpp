#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "commands/report/parts.hpp"

namespace pcie_bandwidth::commands {
namespace {

using Places = std::set<Place>;

// Runs that are of one machine, with the slots in which they name a card.
struct Related {
  History runs;
  Places places;
};

std::size_t root_in(std::vector<std::size_t>& parents, std::size_t run) {
  while (parents[run] != run) run = parents[run] = parents[parents[run]];
  return run;
}

// Runs that have a card in common, also by way of other runs. They come in the order of their
// cards, so that a machine keeps its number from one report to the next.
std::vector<Related> joined_by_cards(std::span<const RunDigest> runs) {
  std::vector<std::size_t> parents(runs.size());
  std::iota(parents.begin(), parents.end(), 0);
  std::map<std::string_view, std::size_t> holders;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const Sighting& sighting : runs[run].sightings) {
      if (!sighting.card) continue;
      const std::size_t other = holders.try_emplace(*sighting.card, run).first->second;
      const std::size_t root = root_in(parents, other);
      parents[root_in(parents, run)] = root;
    }
  }
  std::map<std::size_t, std::size_t> positions;
  for (const auto& [card, run] : holders)
    positions.try_emplace(root_in(parents, run), positions.size());
  std::vector<Related> sets(positions.size());
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const auto position = positions.find(root_in(parents, run));
    if (position == positions.end()) continue;
    Related& set = sets[position->second];
    set.runs.push_back(&runs[run]);
    for (std::size_t gpu = 0; gpu < runs[run].sightings.size(); ++gpu) {
      if (runs[run].sightings[gpu].card) set.places.insert(place_of(runs[run].host.gpus[gpu]));
    }
  }
  return sets;
}

bool overlap(const Places& one, const Places& other) {
  return std::ranges::any_of(one, [&](const Place& place) { return other.contains(place); });
}

}  // namespace

// Sets without a common card are one machine, as containers see it, unless they share a slot.
std::vector<History> machines_among(std::span<const RunDigest> runs) {
  std::vector<History> machines;
  // By their slots, so that thousands of machines named "localhost" are not tried one by one.
  std::map<Places, std::vector<std::size_t>> built;
  for (Related& set : joined_by_cards(runs)) {
    const auto fits = std::ranges::find_if(
        built, [&](const auto& build) { return !overlap(set.places, build.first); });
    std::size_t machine = machines.size();
    if (fits == built.end()) {
      machines.emplace_back();
    } else {
      machine = fits->second.back();
      set.places.insert(fits->first.begin(), fits->first.end());
      fits->second.pop_back();
      if (fits->second.empty()) built.erase(fits);
    }
    machines[machine].insert(machines[machine].end(), set.runs.begin(), set.runs.end());
    built[set.places].push_back(machine);
  }
  // Runs that name no card could be of any of several machines, so then they stand apart.
  const std::size_t home = machines.size() == 1 ? 0 : machines.size();
  for (const RunDigest& run : runs) {
    if (std::ranges::any_of(run.sightings,
                            [](const Sighting& one) { return one.card.has_value(); }))
      continue;
    machines.resize(home + 1);
    machines[home].push_back(&run);
  }
  for (History& history : machines) std::ranges::sort(history);
  return machines;
}

}  // namespace pcie_bandwidth::commands
