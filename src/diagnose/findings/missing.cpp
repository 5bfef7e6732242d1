#include "diagnose/findings/missing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnose/findings/findings.hpp"
#include "diagnose/findings/wording.hpp"

namespace pcie_bandwidth::diagnose {
namespace {

bool is_off_bus(const Gpu& gpu) {
  return gpu.unavailable && gpu.unavailable->fault == UnavailableFault::off_bus;
}

std::optional<Severity> severity_of_absence(const Gpu& gpu) {
  if (!gpu.unavailable) return std::nullopt;
  if (is_off_bus(gpu)) return Severity::fail;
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

// GPUs of one kind that are absent for one reason.
struct AbsentGroup {
  UnavailableReason why;
  Severity severity = Severity::info;
  GpuKind kind = GpuKind::discrete;
  std::vector<const Gpu*> gpus;
};

std::vector<AbsentGroup> absent_groups(std::span<const Gpu> gpus) {
  std::vector<AbsentGroup> groups;
  for (const Gpu& gpu : gpus) {
    const auto severity = severity_of_absence(gpu);
    if (!severity) continue;
    auto group = std::ranges::find_if(groups, [&](const AbsentGroup& known) {
      return known.why == gpu.unavailable && known.kind == gpu.kind;
    });
    if (group == groups.end()) {
      group = groups.insert(group, {*gpu.unavailable, *severity, gpu.kind, {}});
    }
    group->gpus.push_back(&gpu);
  }
  return groups;
}

// "NVIDIA H100 at 0000:18:00.0 and 0000:2a:00.0": a name stands once for the cards that follow it.
std::string cards_text(const std::vector<const Gpu*>& gpus) {
  std::vector<std::string> cards;
  const Gpu* previous = nullptr;
  for (const Gpu* gpu : gpus) {
    const bool named = previous != nullptr && previous->name == gpu->name && previous->pci;
    cards.push_back(named && gpu->pci ? to_string(*gpu->pci) : label_of(*gpu));
    previous = gpu;
  }
  return in_words(cards);
}

std::string absence_text(const UnavailableReason& why, const std::vector<const Gpu*>& gpus) {
  if (gpus.size() == 1) return fmt::format("{} is unavailable: {}.", cards_text(gpus), why.reason);
  return fmt::format("{} GPUs are unavailable: {}. For each of them, {}.", gpus.size(),
                     cards_text(gpus), why.reason);
}

std::optional<std::string> shortfall_of(const Run& run, const Expectations& expectations) {
  if (!run.host.gpu_count || run.host.gpu_count >= expectations.gpu_count) return std::nullopt;
  return fmt::format("This machine offers {}, but --expect-gpus demands {}.",
                     counted(*run.host.gpu_count, "GPU"), *expectations.gpu_count);
}

}  // namespace

// One finding for each card: a loss stands until that very slot is measured again.
void find_gpus_off_bus(const Run& run, const Expectations& /*expectations*/, Findings& findings) {
  for (const Gpu& gpu : run.gpus) {
    if (!is_off_bus(gpu)) continue;
    findings.push_back(finding_about(gpu, FindingCode::gpu_lost, Severity::fail,
                                     absence_text(*gpu.unavailable, {&gpu}),
                                     gpu.unavailable->remedy));
  }
}

void find_missing_gpus(const Run& run, const Expectations& expectations, Findings& findings) {
  const auto groups = absent_groups(run.gpus);
  const auto shortfall = shortfall_of(run, expectations);
  // A shortfall is put down to the cards that are missing for the worst reason.
  std::optional<Severity> worst;
  for (const AbsentGroup& group : groups) {
    if (group.kind == GpuKind::discrete) worst = std::max(worst, std::optional(group.severity));
  }
  for (const auto& [why, severity, kind, gpus] : groups) {
    const bool blamed = shortfall && severity == worst && kind == GpuKind::discrete;
    if (why.fault == UnavailableFault::off_bus && !blamed) continue;
    Finding& finding = findings.emplace_back(finding_about(
        *gpus.front(), FindingCode::gpu_missing, severity, absence_text(why, gpus), why.remedy));
    if (blamed) {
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

std::optional<std::string> why_no_gpu_can_be_used(std::span<const Gpu> gpus) {
  auto groups = absent_groups(gpus);
  if (groups.empty()) return std::nullopt;
  const GpuKind foremost = std::ranges::min(groups, {}, &AbsentGroup::kind).kind;
  std::ranges::stable_sort(groups, std::greater{}, &AbsentGroup::severity);
  std::string message = "no GPU can be used.";
  for (const AbsentGroup& group : groups) {
    if (group.kind != foremost) continue;
    message += fmt::format(" {} {}", absence_text(group.why, group.gpus), group.why.remedy);
  }
  return message;
}

}  // namespace pcie_bandwidth::diagnose
