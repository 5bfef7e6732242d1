#include "topology/link_reader.hpp"

#include <algorithm>

namespace pcie_bandwidth::topology {
namespace {

// Asks `source` only if something is missing.
template <typename Source>
void complete(LinkMode& mode, Source source) {
  if (mode.generation && mode.width) return;
  const LinkMode other = source();
  if (!mode.generation) mode.generation = other.generation;
  if (!mode.width) mode.width = other.width;
}

}  // namespace

LinkReader::Route LinkReader::find_route(const PciAddress& gpu) const {
  Route route{.path = sysfs_.path_to(gpu)};
  if (is_integrated(route.path)) return route;
  route.hops = hops_along(route.path);
  const PciVendor vendor = route.path.back().id.vendor;
  route.nvidia = vendor == PciVendor::nvidia || vendor == PciVendor::unknown;
  if (route.nvidia) {
    Hop& hop = route.hops.back();
    complete(hop.device_limit, [&] { return nvml_.card_limit(gpu); });
    if (!hop.port_limit.generation) hop.port_limit.generation = nvml_.best_generation_in_slot(gpu);
  }
  return route;
}

const LinkReader::Route& LinkReader::route_to(const PciAddress& gpu) const {
  return routes_.of(gpu, [&] { return find_route(gpu); });
}

Link LinkReader::read(const PciAddress& gpu) const {
  const Route& route = route_to(gpu);
  std::vector<Hop> hops = route.hops;
  for (Hop& hop : hops) {
    for (const auto end : {std::optional(hop.device), hop.port}) {
      // An emulated port counts nothing, and its zeros would read as a clean link.
      if (!end || !is_believed(route.path, *end)) continue;
      complete(hop.mode, [&] { return sysfs_.mode_of(*end); });
      std::ranges::copy(sysfs_.counters_of(*end), std::back_inserter(hop.errors));
    }
    if (route.nvidia && hop.device == gpu) {
      complete(hop.mode, [&] { return nvml_.mode(gpu); });
      if (const auto replays = nvml_.replays(gpu)) {
        hop.errors.push_back({gpu, ErrorKind::replay, *replays});
      }
    }
    hop.rate = rate_of(hop.mode);
  }
  return link_over(std::move(hops));
}

}  // namespace pcie_bandwidth::topology
