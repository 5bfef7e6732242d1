#include "commands/exit_status.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pcie_bandwidth::commands {

bool has_failed(const Run& run) {
  if (gives_verdict(run)) {
    return run.verdict == Verdict::fail || (run.strict && run.verdict != Verdict::pass);
  }
  return std::ranges::any_of(run.findings, [](const Finding& finding) {
    return finding.severity == Severity::fail &&
           (finding.code == FindingCode::data_corruption || finding.code == FindingCode::gpu_lost ||
            finding.code == FindingCode::gpu_hung);
  });
}

std::optional<std::string> obstacle_in(const Run& run) {
  std::optional<std::string> shortage;
  std::optional<std::string> unsupported;
  bool measured = false;
  const auto consider = [&](GpuIndex gpu, const std::optional<Problem>& problem) {
    measured |= !problem;
    if (!problem || ends_gpu(problem->kind)) return;
    auto& obstacle = problem->kind == ProblemKind::unsupported ? unsupported : shortage;
    if (!obstacle) obstacle = fmt::format("could not measure GPU {}: {}", gpu, problem->message);
  };
  for (const Result& result : run.results) consider(result.key.gpu(), result.problem);
  for (const Latency& latency : run.latencies) consider(latency.gpu, latency.problem);
  // A method that a runtime lacks is an answer, as long as something else was measured.
  return shortage || measured ? shortage : unsupported;
}

}  // namespace pcie_bandwidth::commands
