#include <fmt/core.h>

#include "formats/view/groups.hpp"
#include "formats/view/labels.hpp"
#include "formats/view/pages.hpp"
#include "formats/view/run_parts.hpp"

namespace pcie_bandwidth::formats::view {
namespace {

std::string model_text(const Gpu& gpu) {
  return gpu.kind == GpuKind::discrete ? gpu.name
                                       : fmt::format("{} ({})", gpu.name, name_of(gpu.kind));
}

std::string slowest_link_text(const Gpu& gpu) {
  const auto rate = link_rate(gpu);
  if (rate && gpu.link.mode != LinkMode{}) return link_text(gpu) + ", " + to_string(*rate);
  if (link_text(gpu) != unknown || gpu.model_link == LinkMode{}) return link_text(gpu);
  return fmt::format("unknown (the model has {})", to_string(gpu.model_link));
}

Row details_row(const Gpu& gpu) {
  return {{{gpu.index ? id_text(*gpu.index) : not_applicable},
           {address_text(gpu)},

           {slowest_link_text(gpu)},
           {shown(gpu.slot)},
           {gpu.near_cores.empty() ? unknown : ranges_text(gpu.near_cores)},
           {shown(gpu.memory)},
           {shown(gpu.uuid)},
           {shown(gpu.serial)},
           {shown(gpu.runtime)},
           {shown(gpu.driver)},
           {shown(gpu.kernel_driver)},
           {shown(gpu.iommu)}}};
}

// Gathers what is unknown of every GPU in one line.
Facts with_unknowns_last(Facts facts) {
  std::vector<std::string> labels;
  std::erase_if(facts.items, [&](const Fact& fact) {
    if (fact.value == unknown) labels.push_back(fact.label);
    return fact.value == unknown || fact.value == not_applicable;
  });
  if (!labels.empty()) facts.items.push_back({"Unknown", joined(labels, ", ")});
  return facts;
}

bool is_exported(const Gpu& gpu) {
  return gpu.unavailable && gpu.unavailable->cause == UnavailableCause::exported;
}

// Those that have a finding are explained there.
void add_absent(Blocks& blocks, const Run& run) {
  if (std::ranges::any_of(run.gpus, is_exported)) {
    add(blocks,
        Paragraph{"This is an lstopo export. OpenCL was not asked, so GPUs have no index."});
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
  if (!reasons.items.empty()) add(blocks, Heading{"On the bus, but not in OpenCL"});
  add(blocks, std::move(reasons));
}

void add_details(Blocks& blocks, const std::string& model, const std::vector<const Gpu*>& gpus) {
  Table table{.columns = {{"GPU", Content::number},
                          {"Address"},
                          {"Slowest link"},
                          {"Slot"},
                          {"Near cores"},
                          {"Memory"},
                          {"UUID"},
                          {"Serial"},
                          {"Runtime", Content::prose},
                          {"Driver"},
                          {"Kernel driver"},
                          {"IOMMU"}}};
  std::vector<GpuIndex> indexes;
  for (const Gpu* gpu : gpus) {
    table.rows.push_back(details_row(*gpu));
    if (gpu->index) indexes.push_back(*gpu->index);
  }
  const bool indexed = indexes.size() == gpus.size();
  if (!indexed && gpus.size() > 1) table.key_columns = 2;
  add(blocks, Heading{indexed ? gpus_text(indexes) + ": " + model
                              : fmt::format("{} × {}", gpus.size(), model)});
  add(blocks, with_unknowns_last(take_constant_columns(table)));
  drop_blank_columns(table);
  if (gpus.size() > 1) add(blocks, std::move(table));
}

}  // namespace

void add_gpu_details(Blocks& blocks, const Run& run) {
  Groups<std::string, const Gpu*> by_model;
  for (const Gpu& gpu : run.gpus) members(by_model, model_text(gpu)).push_back(&gpu);
  for (const auto& [model, gpus] : by_model) add_details(blocks, model, gpus);
}

void describe_topology(Page& page, const Run& run) {
  add(page.body, topology_tree(run));
  if (run.gpus.empty()) add(page.body, Paragraph{"No GPU was found."});
  if (std::ranges::any_of(run.gpus, [](const Gpu& gpu) { return !!link_rate(gpu); })) {
    add(page.body, Paragraph{"Idle links slow down to save power, so a slow link here is no fault. "
                             "PCIeBandwidth check reads them under load.",
                             Tone::quiet});
  }
  add_gpu_details(page.body, run);
  add_absent(page.body, run);
  add_recommendations(page.conclusion, run, false);
}

}  // namespace pcie_bandwidth::formats::view
