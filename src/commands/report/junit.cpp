#include "formats/junit.hpp"
#include "commands/report/command.hpp"

namespace pcie_bandwidth::formats::junit {
namespace {

TestCase fleet_case(const FleetHost& host, const FleetGpu& gpu) {
  TestCase test{.name = case_name(gpu.index, gpu.model, gpu.pci),
                .lines = {"link: " + to_string(gpu.link)}};
  if (gpu.h2d) test.lines.push_back("h2d: " + to_string(gpu.h2d->rate));
  if (gpu.d2h) test.lines.push_back("d2h: " + to_string(gpu.d2h->rate));
  if (!host.complete) worsen(test, Status::skipped, cut_short);
  if (gpu.verdict.value_or(Verdict::ungraded) == Verdict::ungraded) {
    worsen(test, Status::skipped, "it was not graded");
  }
  return test;
}

std::vector<Suite> suites_of(const Fleet& fleet) {
  std::vector<Suite> suites;
  for (const FleetHost& host : fleet.hosts) {
    Suite suite{host.name, Command::report, host.time};
    if (suites.empty()) suite.notes = fleet.notes;
    for (const FleetGpu& gpu : host.gpus) suite.cases.push_back(fleet_case(host, gpu));
    add_findings(suite, host.findings, host.gpus, host.outlier ? Severity::warn : Severity::fail);
    suites.push_back(std::move(suite));
  }
  return suites;
}

}  // namespace

}  // namespace pcie_bandwidth::formats::junit

namespace pcie_bandwidth::formats {

std::vector<junit::Suite> FleetDocument::suites() const { return junit::suites_of(fleet_); }

}  // namespace pcie_bandwidth::formats
