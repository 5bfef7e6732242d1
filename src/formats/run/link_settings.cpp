#include <fmt/core.h>

#include <map>

#include "formats/run/page.hpp"
#include "formats/view/labels.hpp"

namespace pcie_bandwidth::formats::view {
namespace {

std::string payload_text(const HopSettings& settings) {
  const bool could_be_more = settings.payload && settings.payload_limit > settings.payload;
  return shown(settings.payload) +
         (could_be_more ? " (of " + shown(settings.payload_limit) + ')' : "");
}

std::string on_or_off(std::optional<bool> setting) {
  if (!setting) return unknown;
  return *setting ? "on" : "off";
}

Row settings_row(PciAddress device, const HopSettings& settings) {
  const auto target = settings.target_generation;
  return {{{to_string(device)},
           {payload_text(settings)},
           {shown(settings.read_request)},
           {target ? fmt::format("Gen{}", *target) : unknown},
           {on_or_off(settings.aspm)},
           {on_or_off(settings.acs_redirects)}}};
}

}  // namespace

void add_link_settings(Blocks& blocks, const Run& run) {
  std::map<PciAddress, HopSettings> links;
  for (const Gpu& gpu : run.gpus) {
    for (const Hop& hop : gpu.link.hops) {
      if (hop.kind == HopKind::real) links[hop.device] = hop.settings;
    }
  }
  const auto is_unread = [](const auto& link) { return link.second == HopSettings{}; };
  if (std::ranges::all_of(links, is_unread)) return;
  Table table{{{"Link to"},
               {"Max payload"},
               {"Max read request"},
               {"Target speed"},
               {"ASPM"},
               {"ACS redirect"}}};
  for (const auto& [device, settings] : links) table.rows.push_back(settings_row(device, settings));
  add(blocks, Heading{"PCIe link settings"});
  add(blocks, with_unknowns_last(take_constant_columns(table)));
  if (table.columns.size() > 1) add(blocks, std::move(table));
}

}  // namespace pcie_bandwidth::formats::view
