#include "formats/csv.hpp"
#include <fmt/format.h>
#include "commands/compare/command.hpp"

namespace pcie_bandwidth::formats {
namespace {

csv::Row case_cells(const ComparedCase& compared) {
  return csv::Row()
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

// Those about no GPU stand in every row.
std::vector<FindingCode> new_codes(const Comparison& comparison, const ComparedGpu& gpu) {
  std::vector<FindingCode> codes;
  for (const Finding& finding : comparison.findings) {
    const auto is_of = [&](const ComparedGpu& one) { return concerns(finding, one); };
    if (is_of(gpu) || std::ranges::none_of(comparison.gpus, is_of)) codes.push_back(finding.code);
  }
  return codes;
}

csv::Row comparison_row(const Comparison& comparison, const ComparedGpu& gpu,
                        const ComparedCase* compared) {
  return csv::Row()
      .add("old_file", comparison.before.file)
      .add("new_file", comparison.after.file)
      .add("gpu", gpu.index)
      .add("name", gpu.name)
      .add("pci", gpu.pci)
      .add("presence", gpu.presence)
      .add_or_blank(compared, case_cells)
      .add("changes", changes_text(comparison, gpu))
      .add("notes", comparison.notes)
      .since(csv::Release::v1_2)
      .add("new_findings", new_codes(comparison, gpu));
}

}  // namespace

void ComparisonDocument::rows(csv::Table& table) const {
  for (const ComparedGpu& gpu : comparison_.gpus) {
    for (const ComparedCase& compared : gpu.cases) {
      table.add(comparison_row(comparison_, gpu, &compared));
    }
    if (gpu.cases.empty()) table.add(comparison_row(comparison_, gpu, nullptr));
  }
}

}  // namespace pcie_bandwidth::formats
