#include <fmt/core.h>

#include <array>

#include "formats/run/page.hpp"
#include "formats/timestamp.hpp"
#include "formats/view/groups.hpp"
#include "formats/view/labels.hpp"

namespace pcie_bandwidth::formats::view {
namespace {

std::string codes_of(const Run& run, Severity severity) {
  std::vector<std::string> codes;
  for (const Finding& finding : run.findings) {
    if (finding.severity == severity) add_once(codes, name_text(finding.code));
  }
  return listed(codes);
}

std::string summary_of(const Run& run, Verdict verdict) {
  if (verdict == Verdict::fail) return joined({"failed", codes_of(run, Severity::fail)}, " on ");
  if (verdict == Verdict::warn) return joined({"warned", codes_of(run, Severity::warn)}, " of ");
  const std::string clean = run.complete ? "no fault found" : "no fault found so far";
  return verdict == Verdict::pass ? clean : clean + ", but not every rate could be graded";
}

std::string verdicts_of_gpus(const Run& run) {
  static constexpr std::array verbs{"passed", "could not be graded", "drew a warning", "failed"};
  std::vector<std::string> sentences;
  for (const auto verdict : {Verdict::fail, Verdict::warn, Verdict::ungraded, Verdict::pass}) {
    std::vector<GpuIndex> gpus;
    for (const Gpu& gpu : run.gpus) {
      if (gpu.index && gpu.verdict == verdict) gpus.push_back(*gpu.index);
    }
    if (gpus.empty()) continue;
    sentences.push_back(
        fmt::format("{} {}.", gpus_text(gpus), verbs.at(static_cast<std::size_t>(verdict))));
  }
  if (run.strict && (run.verdict == Verdict::warn || run.verdict == Verdict::ungraded)) {
    sentences.emplace_back("With --strict, that counts as a failure.");
  }
  return joined(sentences, " ");
}

Facts host_facts(const Host& host) {
  Facts facts{
      {{"Host", shown(host.name)}, {"CPU", shown(host.cpu)}, {"Kernel", shown(host.kernel)}}};
  if (host.wsl || host.virtual_machine.value_or(false)) {
    facts.items.push_back({"Runs in", host.wsl ? "WSL" : "a virtual machine"});
  }
  facts.items.push_back({"Command", joined(host.command_line, " ")});
  facts.items.push_back({"Version", host.program_version});
  std::erase_if(facts.items, [](const Fact& fact) { return fact.value.empty(); });
  return facts;
}

}  // namespace

Page run_page(const Run& run, const std::string& command) {
  Page page{joined({"PCIeBandwidth", command, run.host.name ? "on " + *run.host.name : ""}, " "),
            utc_text(run.host.time)};
  if (!run.complete) {
    add_notes(page, {"This run is incomplete: it shows only what had been measured so far."});
  }
  add_notes(page, run.notes);
  if (run.verdict) {
    add(page.conclusion,
        verdict_notice(*run.verdict, summary_of(run, *run.verdict), verdicts_of_gpus(run)));
  }
  for (const Finding& finding : run.findings) add_finding(page, finding);
  add(page.appendix, Heading{"The machine"});
  add(page.appendix, host_facts(run.host));
  return page;
}

}  // namespace pcie_bandwidth::formats::view
