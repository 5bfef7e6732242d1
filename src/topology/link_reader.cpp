#include "topology/link_reader.hpp"

#include <algorithm>

#include "topology/sysfs_values.hpp"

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

// The zero of a counter that may be unable to rise would read as a clean link.
void add_counter(Hop& hop, const ErrorCount& counter, bool known_to_count) {
  const auto is_same = [&](const ErrorCount& other) {
    return other.device == counter.device && other.kind == counter.kind;
  };
  if ((known_to_count || counter.count > 0) && std::ranges::none_of(hop.errors, is_same)) {
    hop.errors.push_back(counter);
  }
}

}  // namespace

const PciPath& LinkReader::path_to(const PciAddress& device) const {
  return paths_.of(device, [&] { return sysfs_.path_to(device); });
}

bool LinkReader::is_nvidia(const PciAddress& gpu) const {
  const PciPath& path = path_to(gpu);
  const PciVendor vendor = path.back().id.vendor;
  return !is_integrated(path) && (vendor == PciVendor::nvidia || vendor == PciVendor::unknown);
}

void LinkReader::add_settings(Hop& hop, const PciPath& path) const {
  const auto config_at = [&](const std::optional<PciAddress>& end) {
    return end && is_believed(path, *end) ? sysfs_.config_of(*end) : PciConfig{};
  };
  hop.settings = settings_between(config_at(hop.port), config_at(hop.device));
  if (hop.settings.aspm) return;
  // Each file is there if the kernel controls that state.
  for (const char* state : {"link/l0s_aspm", "link/l1_aspm"}) {
    if (const auto enabled = parse_count(read_text(sysfs_.folder_of(hop.device) / state))) {
      hop.settings.aspm = hop.settings.aspm == true || *enabled != 0;
    }
  }
}

void LinkReader::add_nvidia_limits(Hop& hop) const {
  if (rate_of(hop.device_limit) && rate_of(hop.port_limit)) return;
  if (!hop.device_limit.generation) hop.device_limit.generation = nvml_.card_generation(hop.device);
  const LinkMode together = nvml_.best_mode_in_slot(hop.device);
  if (!hop.port_limit.generation) hop.port_limit.generation = together.generation;
  // Fewer lanes than any card can have may be the limit of either end.
  constexpr int widest_card = 16;
  if (!hop.device_limit.width && together.width == widest_card)
    hop.device_limit.width = widest_card;
  if (!hop.port_limit.width && together.width < hop.device_limit.width) {
    hop.port_limit.width = together.width;
  }
}

LinkReader::Route LinkReader::find_route(const PciAddress& device, Reach reach) const {
  PciPath path = path_to(device);
  if (is_integrated(path)) return {};
  if (reach != Reach::kernel) {
    for (PciDevice& each : path) each.limit = sysfs_.limit_of(each.address);
  }
  Route route{.hops = hops_along(path), .receives_aer = sysfs_.receives_aer(path)};
  if (reach != Reach::kernel) {
    for (Hop& hop : route.hops) add_settings(hop, path);
  }
  if (reach == Reach::driver && is_nvidia(device)) add_nvidia_limits(route.hops.back());
  route.counts_amd_replays = path.back().id.vendor == PciVendor::amd && kfd_.counts_replays(device);
  return route;
}

const LinkReader::Route& LinkReader::route_to(const PciAddress& device, Reach reach) const {
  return routes_.at(static_cast<std::size_t>(reach)).of(device, [&] {
    return find_route(device, reach);
  });
}

void LinkReader::add_driver_readings(Hop& hop, const Route& route) const {
  if (is_nvidia(hop.device)) {
    complete(hop.mode, [&] { return nvml_.mode(hop.device); });
    for (const ErrorCount& counter : nvml_.counters(hop.device)) add_counter(hop, counter, true);
  } else if (const auto replays = sysfs_.amd_replays_of(hop.device)) {
    add_counter(hop, *replays, route.counts_amd_replays);
  }
}

Link LinkReader::read(const PciAddress& device, Reach reach) const {
  const PciPath& path = path_to(device);
  const Route& route = route_to(device, reach);
  std::vector<Hop> hops = route.hops;
  for (Hop& hop : hops) {
    for (const auto end : {std::optional(hop.device), hop.port}) {
      // An emulated port counts nothing, and its zeros would read as a clean link.
      if (!end || !is_believed(path, *end)) continue;
      if (reach != Reach::kernel) complete(hop.mode, [&] { return sysfs_.mode_of(*end); });
      for (const ErrorCount& counter : sysfs_.aer_counters_of(*end)) {
        add_counter(hop, counter, route.receives_aer);
      }
    }
    if (hop.device == device) {
      if (reach == Reach::driver) add_driver_readings(hop, route);
      if (const auto width = built_width_of(path.back().id, hop)) hop.device_limit.width = width;
    }
    hop.rate = rate_of(hop.mode);
  }
  return link_over(std::move(hops));
}

}  // namespace pcie_bandwidth::topology
