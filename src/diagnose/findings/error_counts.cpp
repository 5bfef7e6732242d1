#include "diagnose/findings/error_counts.hpp"

#include <algorithm>

#include "diagnose/findings/wording.hpp"

namespace pcie_bandwidth::diagnose {

std::vector<EndErrors> errors_by_end(const Link& link) {
  std::vector<EndErrors> ends;
  for (const Hop& hop : link.hops) {
    for (const ErrorCount& counter : hop.errors) {
      if (!is_link_error(counter.kind)) continue;
      auto end = std::ranges::find(ends, counter.device, &EndErrors::device);
      if (end == ends.end()) end = ends.insert(end, {.hop = &hop, .device = counter.device});
      const auto add = [&](Counts& counts, std::uint64_t count) {
        if (count > 0) counts.push_back({counter.device, counter.kind, count});
      };
      const std::uint64_t rise = link.watched ? counter.count : 0;
      // A counter that was reset during the run can end below its rise.
      const std::uint64_t total = std::max(counter.total.value_or(0), counter.count);
      add(end->before, total - rise);
      add(end->rise, rise);
      add(end->total, total);
    }
  }
  return ends;
}

std::string errors_text(const Counts& counts) {
  std::vector<std::string> parts;
  for (const ErrorCount& counter : counts) {
    parts.push_back(counted(counter.count, noun_of(counter.kind)));
  }
  return in_words(parts);
}

}  // namespace pcie_bandwidth::diagnose
