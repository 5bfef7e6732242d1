#include "formats/junit.hpp"
#include "commands/report/command.hpp"

namespace pcie_bandwidth::formats::junit {
namespace {

TestCase fleet_case(const FleetHost& host, const FleetGpu& gpu, Status if_ungraded) {
  TestCase test{.name = case_name(gpu.index, gpu.model, gpu.pci),
                .lines = {"link: " + to_string(gpu.link)}};
  if (gpu.h2d) test.lines.push_back("h2d: " + to_string(gpu.h2d->rate));
  if (gpu.d2h) test.lines.push_back("d2h: " + to_string(gpu.d2h->rate));
  if (!host.complete) worsen(test, Status::skipped, cut_short);
  if (gpu.verdict.value_or(Verdict::ungraded) == Verdict::ungraded) {
    worsen(test, gpu.verdict ? if_ungraded : Status::skipped, "it was not graded");
  }
  return test;
}

Suite host_suite(const Fleet& fleet, const FleetHost& host) {
  const Status if_ungraded = fleet.strict ? Status::failed : Status::skipped;
  const bool is_stale =
      std::ranges::count(host.findings, FindingCode::stale_result, &Finding::code) > 0;
  Suite suite{host.name, Command::report, host.time};
  for (const FleetGpu& gpu : host.gpus) suite.cases.push_back(fleet_case(host, gpu, if_ungraded));
  add_findings(suite, host.findings, host.gpus,
               host.outlier || is_stale || fleet.strict ? Severity::warn : Severity::fail);
  // Whatever keeps the host from passing must show in some case.
  const Status due = host.verdict == Verdict::fail ? Status::failed : if_ungraded;
  const bool is_shown =
      std::ranges::any_of(suite.cases, [&](const TestCase& test) { return test.status >= due; });
  const bool is_excused = host.verdict == Verdict::warn && !fleet.strict;
  if (host.verdict != Verdict::pass && !is_shown && !is_excused) {
    suite.cases.push_back({"machine", due, "it did not pass", host.ungraded_because});
  }
  return suite;
}

std::vector<Suite> suites_of(const Fleet& fleet) {
  std::vector<Suite> suites;
  suites.reserve(fleet.hosts.size() + 1);
  for (const FleetHost& host : fleet.hosts) suites.push_back(host_suite(fleet, host));
  if (!fleet.findings.empty()) {
    Suite results{unnamed_host, Command::report};
    for (const Suite& suite : suites) results.time = std::max(results.time, suite.time);
    for (std::size_t at = 0; at < fleet.findings.size(); ++at) {
      const bool is_file = at < fleet.unreadable.size();
      results.cases.push_back({.name = is_file ? fleet.unreadable[at].source : "hosts"});
      add_finding(results.cases.back(), fleet.findings[at], Severity::warn);
    }
    suites.insert(suites.begin(), std::move(results));
  }
  if (!suites.empty()) {
    suites.front().notes.insert(suites.front().notes.begin(), fleet.notes.begin(),
                                fleet.notes.end());
  }
  return suites;
}

}  // namespace

}  // namespace pcie_bandwidth::formats::junit

namespace pcie_bandwidth::formats {

std::vector<junit::Suite> FleetDocument::suites() const { return junit::suites_of(fleet_); }

}  // namespace pcie_bandwidth::formats
