#include "formats/csv.hpp"
#include "commands/report/command.hpp"
#include "formats/lookup.hpp"

namespace pcie_bandwidth::formats {
namespace {

std::optional<double> deviation_of(const std::optional<FleetRate>& rate) {
  return rate ? rate->deviation : std::nullopt;
}

csv::Row fleet_gpu_cells(const FleetGpu& gpu) {
  return csv::Row()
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

// Findings about no GPU stand in every row of their host.
std::vector<FindingCode> codes_in_row(const FleetHost& host, const FleetGpu* gpu) {
  std::vector<FindingCode> codes;
  for (const HostFinding& finding : host.findings) {
    const auto is_of = [&](const FleetGpu& one) { return concerns(finding, one); };
    if (std::ranges::none_of(host.gpus, is_of) || is_of(*gpu)) codes.push_back(finding.code);
  }
  return codes;
}

csv::Row fleet_row(const Fleet& fleet, const FleetHost& host, const FleetGpu* gpu,
                   const std::vector<std::string>& notes) {
  const auto if_dated = [&](auto time) {
    return host.name.empty() ? std::nullopt : std::optional(time);
  };
  return csv::Row()
      .add("host", host.name)
      .add("time", if_dated(host.time))
      .add("host_verdict", host.verdict)
      .add("host_outlier", host.outlier)
      .add_or_blank(gpu, fleet_gpu_cells)
      .add("findings", codes_in_row(host, gpu))
      .add("complete", host.complete)
      .add("notes", notes)
      .since(csv::Release::v1_2)
      .add("causes", causes_for(host.findings, gpu != nullptr ? *gpu : FleetGpu{}))
      .add("measured", if_dated(host.measured))
      .add("ungraded_because", host.ungraded_because)
      .add("fleet_verdict", fleet.verdict);
}

}  // namespace

void FleetDocument::rows(csv::Table& table) const {
  for (const Finding& finding : fleet_.findings) {
    const FleetHost nobody{.complete = false, .findings = {{finding}}, .verdict = Verdict::warn};
    table.add(fleet_row(fleet_, nobody, nullptr, {finding.message}));
  }
  for (const FleetHost& host : fleet_.hosts) {
    for (const FleetGpu& gpu : host.gpus) table.add(fleet_row(fleet_, host, &gpu, fleet_.notes));
    if (host.gpus.empty()) table.add(fleet_row(fleet_, host, nullptr, fleet_.notes));
  }
}

}  // namespace pcie_bandwidth::formats
