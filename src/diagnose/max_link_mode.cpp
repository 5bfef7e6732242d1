#include "diagnose/max_link_mode.hpp"

#include <algorithm>

#include "diagnose/diagnose.hpp"
#include "diagnose/link_thresholds.hpp"

namespace pcie_bandwidth::diagnose {
namespace {

using Part = std::optional<int>;

Part reachable(Part device, Part port, Part now) {
  if (!device) return std::nullopt;
  return std::max(std::min(*device, port.value_or(*device)), now.value_or(0));
}

}  // namespace

bool is_below(const LinkMode& mode, const LinkMode& other) {
  const auto less = [](Part part, Part other_part) { return part && part < other_part; };
  return less(mode.generation, other.generation) || less(mode.width, other.width);
}

LinkMode max_link_mode(const Hop& hop) {
  LinkMode port = hop.port_limit;
  if (hop.port_kind == PortKind::chipset) port.width = link_threshold::chipset_lanes;
  return {reachable(hop.device_limit.generation, port.generation, hop.mode.generation),
          reachable(hop.device_limit.width, port.width, hop.mode.width)};
}

LinkMode max_link_mode(const Link& link) {
  const auto slowest = std::ranges::find(link.hops, link.device, &Hop::device);
  return slowest == link.hops.end() ? LinkMode{} : max_link_mode(*slowest);
}

LinkMode card_link_mode(const Gpu& gpu) {
  const auto hops = real_hops_upwards(gpu.link);
  LinkMode card = hops.empty() ? LinkMode{} : hops.front()->device_limit;
  if (!card.generation) card.generation = gpu.model_link.generation;
  if (!card.width) card.width = gpu.model_link.width;
  return card;
}

bool port_is_known(const Hop& hop) {
  const bool real = hop.port_kind == PortKind::physical || hop.port_kind == PortKind::chipset;
  return real && rate_of(hop.port_limit);
}

std::vector<const Hop*> real_hops_upwards(const Link& link) {
  std::vector<const Hop*> hops;
  for (const Hop& hop : link.hops) {
    if (hop.kind == HopKind::real) hops.insert(hops.begin(), &hop);
  }
  return hops;
}

bool may_be_asleep(const Link& link) {
  return std::ranges::any_of(real_hops_upwards(link), [](const Hop* hop) {
    return is_below(hop->mode, max_link_mode(*hop));
  });
}

}  // namespace pcie_bandwidth::diagnose
