#include "diagnose/wander.hpp"

#include <algorithm>

#include "diagnose/thresholds.hpp"
#include "model/statistics.hpp"

namespace pcie_bandwidth::diagnose {
namespace {

// A level is the median of a third of the reading, so a longer reading outlasts more spells.
constexpr long thirds = 3;
// In a shorter stretch, one hiccup would pass for a level.
constexpr long shortest_stretch = 3;
// Enough for every place that a stretch can have among the usual ten samples.
constexpr long stretch_count = 8;

std::vector<Rate> levels_of(const std::vector<Rate>& samples) {
  const long length = std::max(std::ssize(samples) / thirds, shortest_stretch);
  const long last_start = std::ssize(samples) - length;
  std::vector<Rate> levels;
  for (long stretch = 0; last_start > 0 && stretch < stretch_count; ++stretch) {
    const auto first = samples.begin() + last_start * stretch / (stretch_count - 1);
    levels.push_back(*median({first, first + length}));
  }
  return levels;
}

}  // namespace

bool is_passed_through(const Link& link) {
  if (link.hops.empty()) return false;
  const PortKind top = link.hops.front().port_kind;
  return top == PortKind::hidden || top == PortKind::emulated;
}

double wander_allowance(const Link& link, const std::vector<Rate>& samples) {
  if (!is_passed_through(link)) return 0;
  const auto levels = levels_of(samples);
  if (levels.empty()) return 0;
  const auto [lowest, highest] = std::ranges::minmax(levels);
  return highest > Rate{} ? std::min(1 - lowest / highest, threshold::most_wander) : 0;
}

double wander_between(const Link& link, const std::vector<Rate>& one,
                      const std::vector<Rate>& other) {
  return wander_allowance(link, one) + wander_allowance(link, other);
}

}  // namespace pcie_bandwidth::diagnose
