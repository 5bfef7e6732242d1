#include <fmt/core.h>

#include "commands/topology/command.hpp"
#include "commands/topology/page.hpp"
#include "formats/run/page.hpp"
#include "formats/view/groups.hpp"
#include "formats/view/labels.hpp"

namespace pcie_bandwidth::formats::view {
namespace {

bool is_exported(const Gpu& gpu) {
  return gpu.unavailable && gpu.unavailable->cause == UnavailableCause::exported;
}

// Those that have a finding are explained there.
void add_absent(Blocks& blocks, const Run& run) {
  if (std::ranges::any_of(run.gpus, is_exported)) {
    add(blocks, Paragraph{"This is an lstopo export. No driver was asked, so GPUs have no index."});
  }
  Groups<UnavailableReason, std::string> by_reason;
  for (const Gpu& gpu : run.gpus) {
    const bool has_finding = std::ranges::any_of(run.findings, [&](const Finding& finding) {
      return finding.code == FindingCode::gpu_missing && finding.device == gpu.pci;
    });
    if (!gpu.unavailable || is_exported(gpu) || has_finding) continue;
    members(by_reason, *gpu.unavailable).push_back(address_text(gpu));
  }
  Bullets reasons;
  for (const auto& [unavailable, addresses] : by_reason) {
    reasons.items.push_back(joined(
        {fmt::format("{}: {}.", listed(addresses), unavailable.reason), unavailable.remedy}, " "));
  }
  if (!reasons.items.empty()) add(blocks, Heading{"On the bus, but not offered by a driver"});
  add(blocks, std::move(reasons));
}

}  // namespace

void topology_page(Page& page, const Run& run) {
  add(page.body, topology_tree(run));
  if (run.gpus.empty()) add(page.body, Paragraph{"No GPU was found."});
  if (std::ranges::any_of(run.gpus, [](const Gpu& gpu) { return !!link_rate(gpu); })) {
    add(page.body, Paragraph{"Idle links slow down to save power, so a slow link here is no fault. "
                             "PCIeBandwidth check reads them under load.",
                             Tone::quiet});
  }
  add_peer_link_table(page.body, run);
  add_gpu_details(page.body, run);
  add_absent(page.body, run);
  add_own_cores(page.body, run);
  add_recommendations(page.conclusion, run, NumactlLines::none);
}

}  // namespace pcie_bandwidth::formats::view
