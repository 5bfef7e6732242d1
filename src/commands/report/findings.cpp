#include <fmt/core.h>

#include <algorithm>

#include "commands/report/parts.hpp"

namespace pcie_bandwidth::commands {

void add_finding(FleetHost& host, Finding finding) {
  const auto known = std::ranges::find_if(host.findings, [&](const Finding& other) {
    return other.code == finding.code && other.gpus == finding.gpus &&
           other.device == finding.device;
  });
  if (known == host.findings.end()) {
    host.findings.push_back(std::move(finding));
  } else if (finding.severity > known->severity) {
    *known = std::move(finding);
  }
}

// The host's own run may have said as much, and knows more.
void flag_outlier(FleetHost& host, FleetGpu* gpu, Finding finding) {
  host.outlier = true;
  finding.severity = Severity::warn;
  if (gpu != nullptr) {
    gpu->verdict = std::max(gpu->verdict, std::optional(Verdict::warn));
    finding.device = gpu->pci;
    if (gpu->index) finding.gpus = {*gpu->index};
  }
  const bool said = std::ranges::any_of(host.findings, [&](const Finding& own) {
    return gpu != nullptr && own.code == finding.code && own.gpus == finding.gpus;
  });
  if (!said) add_finding(host, std::move(finding));
}

std::string subject_for(const FleetGpu& gpu) {
  return gpu.index ? fmt::format("GPU {}", number_of(*gpu.index)) : "A GPU";
}

}  // namespace pcie_bandwidth::commands
