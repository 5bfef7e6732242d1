#include "formats/junit.hpp"
#include <fmt/core.h>
#include "commands/compare/command.hpp"

namespace pcie_bandwidth::formats::junit {
namespace {

std::string outcome_text(const ComparedCase& compared) {
  const auto text = [](const auto& figure) { return figure ? to_string(*figure) : "no number"; };
  return fmt::format("{} is {}: {} -> {}{}", compared.name, name_of(compared.outcome),
                     text(compared.before), text(compared.after),
                     compared.reason ? " (" + *compared.reason + ")" : "");
}

TestCase comparison_case(const ComparedGpu& gpu) {
  TestCase test{.name = case_name(gpu.index, gpu.name, gpu.pci)};
  if (gpu.presence == Presence::gone) worsen(test, Status::failed, "the GPU has gone");
  if (gpu.cases.empty()) worsen(test, Status::skipped, "the runs have no case of it in common");
  for (const ComparedCase& compared : gpu.cases) {
    const std::string& line = test.lines.emplace_back(outcome_text(compared));
    if (compared.outcome == Outcome::worse) worsen(test, Status::failed, line);
    if (compared.outcome == Outcome::inconclusive) worsen(test, Status::skipped, line);
  }
  for (const Change& change : gpu.changes) test.lines.push_back(to_string(change));
  return test;
}

std::vector<Suite> suites_of(const Comparison& comparison) {
  const ComparedRun& run = comparison.after;
  Suite suite{run.host.value_or(unnamed_host), Command::compare, run.time, {}, comparison.notes};
  for (const ComparedGpu& gpu : comparison.gpus) suite.cases.push_back(comparison_case(gpu));
  add_findings(suite, comparison.findings, comparison.gpus, Severity::warn);
  for (const Change& change : comparison.changes) suite.notes.push_back(to_string(change));
  return {suite};
}

}  // namespace

}  // namespace pcie_bandwidth::formats::junit

namespace pcie_bandwidth::formats {

std::vector<junit::Suite> ComparisonDocument::suites() const {
  return junit::suites_of(comparison_);
}

}  // namespace pcie_bandwidth::formats
