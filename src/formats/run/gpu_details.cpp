#include <fmt/core.h>
#include "formats/run/page.hpp"
#include "formats/view/groups.hpp"
#include "formats/view/labels.hpp"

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
           {shown(gpu.part_number)},
           {shown(gpu.vbios)},
           {gpu.bar_size ? to_string(*gpu.bar_size) : not_applicable},
           {gpu.cuda_index ? std::to_string(*gpu.cuda_index) : not_applicable},
           {gpu.api ? name_text(*gpu.api) : not_applicable},
           {shown(gpu.runtime)},
           {shown(gpu.driver)},
           {shown(gpu.kernel_driver)},
           {shown(gpu.iommu)}}};
}

void add_details(Blocks& blocks, const std::string& model, const std::vector<const Gpu*>& gpus) {
  Table table{.columns = {{"GPU", Content::number},
                          {"Address"},
                          {"Slowest link"},
                          {"Slot"},
                          {"Local cores"},
                          {"Memory"},
                          {"UUID"},
                          {"Serial"},
                          {"Part number"},
                          {"VBIOS"},
                          {"Largest BAR"},
                          {"CUDA index", Content::number},
                          {"API"},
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

Facts with_unknowns_last(Facts facts) {
  std::vector<std::string> labels;
  std::erase_if(facts.items, [&](const Fact& fact) {
    if (fact.value == unknown) labels.push_back(fact.label);
    return fact.value == unknown || fact.value == not_applicable;
  });
  if (!labels.empty()) facts.items.push_back({"Unknown", joined(labels, ", ")});
  return facts;
}

void add_gpu_details(Blocks& blocks, const Run& run) {
  Groups<std::string, const Gpu*> by_model;
  for (const Gpu& gpu : run.gpus) members(by_model, model_text(gpu)).push_back(&gpu);
  for (const auto& [model, gpus] : by_model) add_details(blocks, model, gpus);
  add_link_settings(blocks, run);
}

}  // namespace pcie_bandwidth::formats::view
