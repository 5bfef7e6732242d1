#include <fmt/core.h>

#include <algorithm>

#include "diagnose/findings/findings.hpp"
#include "diagnose/findings/wording.hpp"

namespace pcie_bandwidth::diagnose {
namespace {

std::optional<Severity> severity_of_absence(const Gpu& gpu) {
  if (!gpu.unavailable) return std::nullopt;
  switch (gpu.unavailable->cause) {
    case UnavailableCause::no_kernel_driver:
    case UnavailableCause::no_runtime:
    case UnavailableCause::no_permission:
      return gpu.kind == GpuKind::integrated ? Severity::info : Severity::warn;
    case UnavailableCause::kept_for_vm:
    case UnavailableCause::hidden_by_variable:
    case UnavailableCause::hidden_by_container:
    case UnavailableCause::mig:
      return Severity::info;
    case UnavailableCause::not_a_gpu:
    case UnavailableCause::exported:
      break;
  }
  return std::nullopt;
}

std::optional<std::string> shortfall_of(const Run& run, const Expectations& expectations) {
  if (!run.host.gpu_count || run.host.gpu_count >= expectations.gpu_count) return std::nullopt;
  return fmt::format("OpenCL offers {}, but --expect-gpus demands {}.",
                     counted(*run.host.gpu_count, "GPU"), *expectations.gpu_count);
}

}  // namespace

void find_missing_gpus(const Run& run, const Expectations& expectations, Findings& findings) {
  const auto shortfall = shortfall_of(run, expectations);
  // A shortfall is put down to the cards that are missing for the worst reason.
  std::optional<Severity> worst;
  for (const Gpu& gpu : run.gpus) {
    if (gpu.kind == GpuKind::discrete) worst = std::max(worst, severity_of_absence(gpu));
  }
  for (const Gpu& gpu : run.gpus) {
    const auto severity = severity_of_absence(gpu);
    if (!severity) continue;
    Finding& finding =
        findings.emplace_back(finding_about(gpu, FindingCode::gpu_missing, *severity,
                                            fmt::format("{} is on the bus but not in OpenCL: {}.",
                                                        label_of(gpu), gpu.unavailable->reason),
                                            gpu.unavailable->remedy));
    if (shortfall && severity == worst && gpu.kind == GpuKind::discrete) {
      finding.severity = Severity::fail;
      finding.message += ' ' + *shortfall;
    }
  }
  if (shortfall && !worst) {
    findings.push_back({.code = FindingCode::gpu_missing,
                        .severity = Severity::fail,
                        .message = *shortfall + " No further card shows on the bus.",
                        .action = "Compare 'topology' with the cards that are fitted. Then check "
                                  "the missing one's power cables and seating, and dmesg."});
  }
}

}  // namespace pcie_bandwidth::diagnose
