#include <fmt/format.h>

#include "formats/csv/row.hpp"
#include "formats/lookup.hpp"

namespace pcie_bandwidth::formats::csv {
namespace {

std::optional<double> deviation_of(const std::optional<FleetRate>& rate) {
  return rate ? rate->deviation : std::nullopt;
}

Row fleet_gpu_cells(const FleetGpu& gpu) {
  return Row()
      .add("gpu", gpu.index)
      .add("model", gpu.model)
      .add("pci", gpu.pci)
      .add("uuid", gpu.uuid)
      .add("slot", gpu.slot)
      .add("link_generation", gpu.link.generation)
      .add("link_width", gpu.link.width)
      .add("h2d_gb_s", member_of(gpu.h2d, &FleetRate::rate))
      .add("h2d_deviation", deviation_of(gpu.h2d))
      .add("d2h_gb_s", member_of(gpu.d2h, &FleetRate::rate))
      .add("d2h_deviation", deviation_of(gpu.d2h))
      .add("latency_ns", gpu.latency)
      .add("verdict", gpu.verdict);
}

Row fleet_row(const Fleet& fleet, const FleetHost& host, const FleetGpu* gpu) {
  return Row()
      .add("host", host.name)
      .add("time", host.time)
      .add("host_verdict", host.verdict)
      .add("host_outlier", host.outlier)
      .add_or_blank(gpu, fleet_gpu_cells)
      .add("findings", codes_for(host.findings, gpu != nullptr ? *gpu : FleetGpu{}))
      .add("complete", host.complete)
      .add("notes", fleet.notes);
}

Row case_cells(const ComparedCase& compared) {
  return Row()
      .add("case", compared.name)
      .add("old_gb_s", figure_as<Rate>(compared.before))
      .add("new_gb_s", figure_as<Rate>(compared.after))
      .add("old_ns", figure_as<Duration>(compared.before))
      .add("new_ns", figure_as<Duration>(compared.after))
      .add("change", compared.change)
      .add("margin", compared.margin)
      .add("outcome", compared.outcome)
      .add("reason", compared.reason);
}

std::string changes_text(const Comparison& comparison, const ComparedGpu& gpu) {
  std::vector<std::string> texts;
  for (const auto* changes : {&comparison.changes, &gpu.changes}) {
    for (const Change& change : *changes) texts.push_back(to_string(change));
  }
  return fmt::format("{}", fmt::join(texts, "; "));
}

Row comparison_row(const Comparison& comparison, const ComparedGpu& gpu,
                   const ComparedCase* compared) {
  return Row()
      .add("old_file", comparison.before.file)
      .add("new_file", comparison.after.file)
      .add("gpu", gpu.index)
      .add("name", gpu.name)
      .add("pci", gpu.pci)
      .add("presence", gpu.presence)
      .add_or_blank(compared, case_cells)
      .add("changes", changes_text(comparison, gpu))
      .add("notes", comparison.notes);
}

}  // namespace

std::string table_of(const Fleet& fleet) {
  std::string table;
  for (const FleetHost& host : fleet.hosts) {
    for (const FleetGpu& gpu : host.gpus) fleet_row(fleet, host, &gpu).append_to(table);
    if (host.gpus.empty()) fleet_row(fleet, host, nullptr).append_to(table);
  }
  return table;
}

std::string table_of(const Comparison& comparison) {
  std::string table;
  for (const ComparedGpu& gpu : comparison.gpus) {
    for (const ComparedCase& compared : gpu.cases) {
      comparison_row(comparison, gpu, &compared).append_to(table);
    }
    if (gpu.cases.empty()) comparison_row(comparison, gpu, nullptr).append_to(table);
  }
  return table;
}

}  // namespace pcie_bandwidth::formats::csv
