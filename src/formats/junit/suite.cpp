#include "formats/junit/suite.hpp"

#include <fmt/core.h>

#include "formats/lookup.hpp"
#include "model/case_text.hpp"

namespace pcie_bandwidth::formats::junit {
namespace {

constexpr const char* unnamed_host = "unknown";
constexpr const char* cut_short = "the run was cut short";

std::string case_name(const auto& gpu, std::string_view name) {
  return fmt::format("GPU{} {}{}", gpu.index ? fmt::format(" {}", number_of(*gpu.index)) : "", name,
                     gpu.pci ? " at " + to_string(*gpu.pci) : "");
}

// The first reason for the worst status is the one that is kept.
void worsen(TestCase& test, Status status, std::string message) {
  if (status <= test.status) return;
  test.status = status;
  test.message = std::move(message);
}

void add_finding(TestCase& test, const Finding& finding, Severity failing) {
  const std::string headline = fmt::format("{}: {}", name_of(finding.code), finding.message);
  if (finding.severity >= failing) worsen(test, Status::failed, headline);
  test.lines.push_back(fmt::format("{} {}", name_of(finding.severity), headline));
  test.lines.push_back("  " + finding.action);
}

// `suite.cases` holds one case for each of `gpus`. A finding that concerns none of them, such as
// too few GPUs, gets a case for the machine if it fails, and is a note if not.
void add_findings(Suite& suite, const std::vector<Finding>& findings, const auto& gpus,
                  Severity failing) {
  TestCase machine{.name = "machine"};
  for (const Finding& finding : findings) {
    bool placed = false;
    for (std::size_t position = 0; position < gpus.size(); ++position) {
      if (!concerns(finding, gpus[position])) continue;
      add_finding(suite.cases[position], finding, failing);
      placed = true;
    }
    if (!placed) add_finding(machine, finding, failing);
  }
  if (machine.status == Status::failed) {
    suite.cases.push_back(std::move(machine));
  } else {
    suite.notes.insert(suite.notes.end(), machine.lines.begin(), machine.lines.end());
  }
}

std::vector<std::string> figures_of(const Run& run, const Gpu& gpu) {
  std::vector<std::string> lines{"link: " + to_string(gpu.link.mode)};
  for (const Result& result : run.results) {
    if (result.key.gpu() != gpu.index || !result.rate) continue;
    lines.push_back(fmt::format("{}: {}", case_text(result), to_string(*result.rate)));
  }
  for (const Latency& latency : run.latencies) {
    if (latency.gpu != gpu.index || !latency.median) continue;
    lines.push_back(fmt::format("{}: {}", case_text(latency), to_string(*latency.median)));
  }
  return lines;
}

// What was not judged must not look like a pass.
void skip_if_unjudged(TestCase& test, const Run& run, const Gpu& gpu) {
  if (gpu.unavailable) worsen(test, Status::skipped, gpu.unavailable->reason);
  if (gpu.skipped) worsen(test, Status::skipped, "another process was using it");
  if (!run.complete) worsen(test, Status::skipped, cut_short);
  if (gpu.verdict == Verdict::ungraded) {
    worsen(test, run.strict && gpu.index ? Status::failed : Status::skipped,
           "its rate was not graded");
  }
}

TestCase fleet_case(const FleetHost& host, const FleetGpu& gpu) {
  TestCase test{.name = case_name(gpu, gpu.model), .lines = {"link: " + to_string(gpu.link)}};
  if (gpu.h2d) test.lines.push_back("h2d: " + to_string(gpu.h2d->rate));
  if (gpu.d2h) test.lines.push_back("d2h: " + to_string(gpu.d2h->rate));
  if (!host.complete) worsen(test, Status::skipped, cut_short);
  if (gpu.verdict.value_or(Verdict::ungraded) == Verdict::ungraded) {
    worsen(test, Status::skipped, "it was not graded");
  }
  return test;
}

std::string outcome_text(const ComparedCase& compared) {
  const auto text = [](const auto& figure) { return figure ? to_string(*figure) : "no number"; };
  return fmt::format("{} is {}: {} -> {}{}", compared.name, name_of(compared.outcome),
                     text(compared.before), text(compared.after),
                     compared.reason ? " (" + *compared.reason + ")" : "");
}

TestCase comparison_case(const ComparedGpu& gpu) {
  TestCase test{.name = case_name(gpu, gpu.name)};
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

}  // namespace

std::vector<Suite> suites_of(const Run& run) {
  Suite suite{run.host.name.value_or(unnamed_host), run.command, run.host.time, {}, run.notes};
  for (const Gpu& gpu : run.gpus) {
    suite.cases.push_back({.name = case_name(gpu, gpu.name), .lines = figures_of(run, gpu)});
  }
  add_findings(suite, run.findings, run.gpus, run.strict ? Severity::warn : Severity::fail);
  for (std::size_t position = 0; position < run.gpus.size(); ++position) {
    skip_if_unjudged(suite.cases[position], run, run.gpus[position]);
  }
  return {suite};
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

std::vector<Suite> suites_of(const Comparison& comparison) {
  const ComparedRun& run = comparison.after;
  Suite suite{run.host.value_or(unnamed_host), Command::compare, run.time, {}, comparison.notes};
  for (const ComparedGpu& gpu : comparison.gpus) suite.cases.push_back(comparison_case(gpu));
  for (const Change& change : comparison.changes) suite.notes.push_back(to_string(change));
  return {suite};
}

}  // namespace pcie_bandwidth::formats::junit
