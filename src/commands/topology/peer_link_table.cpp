#include <fmt/core.h>

#include <algorithm>

#include "commands/topology/page.hpp"
#include "formats/run/page.hpp"
#include "formats/view/groups.hpp"
#include "formats/view/labels.hpp"

namespace pcie_bandwidth::formats::view {
namespace {

// A GPU's links to one remote end. All NVSwitches are one end, since they form one fabric.
struct FarEnd {
  bool active = true;
  std::optional<PeerLinkEnd> kind;
  std::optional<PciAddress> address;

  bool operator==(const FarEnd&) const = default;
};

// Ends that are equal in all this share a row.
struct Bundle {
  std::string name;
  bool active = true;
  std::optional<PeerLinkEnd> leads_to;
  std::optional<std::size_t> links;
  std::optional<Rate> rate;

  bool operator==(const Bundle&) const = default;
};

FarEnd far_end_of(const PeerLink& link) {
  if (!link.active) return {.active = false};
  const bool is_switch = link.remote_kind == PeerLinkEnd::nvswitch;
  return {true, link.remote_kind, is_switch ? std::nullopt : link.remote};
}

Bundle bundle_of(const FarEnd& end, const std::vector<PeerLink>& links) {
  const PeerLink& first = links.front();
  Bundle bundle{first.kind == PeerLinkKind::nvlink ? "NVLink" : "xGMI", end.active, end.kind};
  if (first.generation) bundle.name += fmt::format(" {}", *first.generation);
  if (first.number) bundle.links = links.size();
  if (end.active && std::ranges::all_of(links, [](auto& link) { return link.rate.has_value(); })) {
    bundle.rate = Rate{};
    for (const PeerLink& link : links) *bundle.rate += *link.rate;
  }
  return bundle;
}

std::string far_ends_text(const Run& run, const std::vector<FarEnd>& ends) {
  const FarEnd& first = ends.front();
  if (!first.active) return "down";
  if (first.kind == PeerLinkEnd::nvswitch) return "NVSwitch";
  if (first.kind == PeerLinkEnd::cpu) return "CPU";
  std::vector<GpuIndex> gpus;
  std::vector<std::string> parts;
  for (const FarEnd& end : ends) {
    const auto gpu = std::ranges::find(run.gpus, end.address, &Gpu::pci);
    if (end.address && gpu != run.gpus.end() && gpu->index) {
      gpus.push_back(*gpu->index);
    } else {
      parts.push_back(shown(end.address));
    }
  }
  if (!gpus.empty()) parts.insert(parts.begin(), gpus_text(gpus));
  return (ends.size() > 1 ? "each of " : "") + joined(parts, ", ");
}

void add_peer_link_rows(Table& table, const Run& run, const Gpu& gpu) {
  Groups<FarEnd, PeerLink> by_end;
  for (const PeerLink& link : gpu.peer_links) members(by_end, far_end_of(link)).push_back(link);
  Groups<Bundle, FarEnd> by_bundle;
  for (const auto& [end, links] : by_end) members(by_bundle, bundle_of(end, links)).push_back(end);
  for (const auto& [bundle, ends] : by_bundle) {
    table.rows.push_back({{{gpu.index ? id_text(*gpu.index) : address_text(gpu)},
                           {bundle.name},
                           {far_ends_text(run, ends)},
                           {bundle.links ? std::to_string(*bundle.links) : not_applicable},
                           {bundle.active ? shown(bundle.rate) : not_applicable}}});
  }
}

}  // namespace

void add_peer_link_table(Blocks& blocks, const Run& run) {
  Table table{{{"GPU", Content::number},
               {"Link"},
               {"To", Content::prose},
               {"Links", Content::number},
               {"GB/s each way", Content::number}}};
  bool some_are_down = false;
  for (const Gpu& gpu : run.gpus) {
    add_peer_link_rows(table, run, gpu);
    some_are_down |= !std::ranges::all_of(gpu.peer_links, &PeerLink::active);
  }
  if (table.rows.empty()) return;
  drop_blank_columns(table);
  add(blocks, Heading{"Links beside PCIe"});
  add(blocks, std::move(table));
  add(blocks,
      Paragraph{
          joined({"This is what the driver reports; PCIeBandwidth peers measures it.",
                  some_are_down ? "A link can be down by design, or for lack of a bridge." : ""},
                 " "),
          Tone::quiet});
}

}  // namespace pcie_bandwidth::formats::view
