#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "formats/run/page.hpp"
#include "formats/view/groups.hpp"
#include "formats/view/labels.hpp"

namespace pcie_bandwidth::formats::view {
namespace {

// Several GPUs may lie below one device, and each has read its counters.
struct CountingDevice {
  std::vector<GpuIndex> gpus;
  std::map<ErrorKind, std::uint64_t> rises;
  std::map<ErrorKind, std::uint64_t> totals;
};

std::map<PciAddress, CountingDevice> counting_devices(const Run& run) {
  std::map<PciAddress, CountingDevice> devices;
  for (const Gpu& gpu : run.gpus) {
    if (!gpu.index || !gpu.link.watched) continue;
    for (const Hop& hop : gpu.link.hops) {
      for (const ErrorCount& counter : hop.errors) {
        CountingDevice& device = devices[counter.device];
        add_once(device.gpus, *gpu.index);
        device.rises[counter.kind] = std::max(device.rises[counter.kind], counter.count);
        if (!counter.total) continue;
        device.totals[counter.kind] = std::max(device.totals[counter.kind], *counter.total);
      }
    }
  }
  return devices;
}

Cell counts_cell(const std::map<ErrorKind, std::uint64_t>& counts, Tone if_any) {
  if (counts.empty()) return {not_applicable};
  std::vector<std::string> parts;
  for (const auto& [kind, count] : counts) {
    if (count > 0 && is_link_error(kind)) parts.push_back(counted(count, noun_of(kind)));
  }
  return parts.empty() ? Cell{"0"} : Cell{joined(parts, ", "), if_any};
}

Table error_table(const Run& run) {
  Table table{{{"Counted by"},
               {"GPUs", Content::prose},
               {"Counters", Content::number},
               {"During the run", Content::prose},
               {"Since boot", Content::prose}}};
  for (const auto& [address, device] : counting_devices(run)) {
    table.rows.push_back({{{to_string(address)},
                           {ranges_text(device.gpus)},
                           {std::to_string(device.rises.size())},
                           counts_cell(device.rises, Tone::strong),
                           counts_cell(device.totals, Tone::plain)}});
  }
  drop_blank_columns(table);
  return table;
}

std::string blind_spots(const Run& run) {
  std::vector<GpuIndex> wholly;
  std::vector<GpuIndex> partly;
  for (const Gpu& gpu : run.gpus) {
    // A GPU that was given up before its first reading has a finding instead.
    if (!gpu.index || gpu.skipped || (gpu.failure && !gpu.link.watched)) continue;
    const auto& hops = gpu.link.hops;
    const auto blind = [](const Hop& hop) { return hop.errors.empty(); };
    const auto real_and_blind = [&](const Hop& hop) {
      return hop.kind == HopKind::real && blind(hop);
    };
    if (std::ranges::all_of(hops, blind) || !gpu.link.watched) {
      wholly.push_back(*gpu.index);
    } else if (std::ranges::any_of(hops, real_and_blind)) {
      partly.push_back(*gpu.index);
    }
  }
  const auto say = [](std::string_view start, const std::vector<GpuIndex>& gpus) {
    return gpus.empty() ? "" : fmt::format("{} on the way to {}.", start, gpus_text(gpus));
  };
  return joined({say("Errors cannot be seen here: no counters were readable", wholly),
                 say("Errors could be missed, because only some links have counters", partly)},
                " ");
}

}  // namespace

void add_error_counts(Blocks& blocks, const Run& run) {
  Table table = error_table(run);
  std::string blind = blind_spots(run);
  if (table.rows.empty() && blind.empty()) return;
  add(blocks, Heading{"Link errors"});
  add(blocks, std::move(table));
  add(blocks, Paragraph{std::move(blind)});
}

}  // namespace pcie_bandwidth::formats::view
