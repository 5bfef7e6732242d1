#include "commands/compare/compare.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "commands/compare/parts.hpp"

namespace pcie_bandwidth::commands {
namespace {

template <typename Value>
std::string text_of(const Value& value) {
  if constexpr (NamedEnum<Value>) {
    return std::string(name_of(value));
  } else if constexpr (requires { to_string(value); }) {
    return to_string(value);
  } else {
    return fmt::format("{}", value);
  }
}

template <typename Value>
std::string text_of(const std::optional<Value>& value) {
  return value ? text_of(*value) : "unknown";
}

template <typename Value>
void list_change(std::vector<Change>& changes, const char* what, const Value& before,
                 const Value& after) {
  if (before == after) return;
  Change change{what, text_of(before), text_of(after)};
  if (std::ranges::find(changes, change) == changes.end()) changes.push_back(std::move(change));
}

std::vector<Change> changes_between(const Run& before, const Run& after) {
  std::vector<Change> changes;
  list_change(changes, "host", before.host.name, after.host.name);
  list_change(changes, "cpu", before.host.cpu, after.host.cpu);
  list_change(changes, "kernel", before.host.kernel, after.host.kernel);
  if (before.host.bios && after.host.bios)
    list_change(changes, "BIOS", before.host.bios, after.host.bios);
  list_change(changes, "program version", before.host.program_version, after.host.program_version);
  list_change(changes, "command", before.command, after.command);
  if (before.verdict && after.verdict) {
    list_change(changes, "verdict", before.verdict, after.verdict);
  }
  return changes;
}

std::vector<Change> changes_between(const Gpu& before, const Gpu& after) {
  std::vector<Change> changes;
  list_change(changes, "name", before.name, after.name);
  list_change(changes, "uuid", before.uuid, after.uuid);
  list_change(changes, "index", before.index, after.index);
  list_change(changes, "address", before.pci, after.pci);
  list_change(changes, "node", before.numa_node, after.numa_node);
  // An idle link slows down, so only like readings can be held against each other.
  if (before.link.under_load == after.link.under_load) {
    list_change(changes, "link", before.link.mode, after.link.mode);
  }
  list_change(changes, "driver", before.driver, after.driver);
  if (before.vbios && after.vbios) list_change(changes, "VBIOS", before.vbios, after.vbios);
  list_change(changes, "API", before.api.value_or(Api::opencl), after.api.value_or(Api::opencl));
  list_change(changes, "runtime", before.runtime, after.runtime);
  list_change(changes, "iommu", before.iommu, after.iommu);
  return changes;
}

void list_changes(std::vector<Change>& changes, const Measured& before, const Measured& after) {
  list_change(changes, "core", before.placement.core, after.placement.core);
  list_change(changes, "memory node", before.placement.memory_node, after.placement.memory_node);
  list_change(changes, "pinning", before.pinning, after.pinning);
  list_change(changes, "size", before.size, after.size);
  if (before.size == after.size) list_change(changes, "span", before.span, after.span);
  list_change(changes, "GPUs copying", before.copying, after.copying);
}

ComparedGpu entry_for(const Gpu& gpu, Presence presence) {
  return {.index = gpu.index, .name = gpu.name, .pci = gpu.pci, .presence = presence};
}

class Comparer {
 public:
  Comparer(const Run& before, const Run& after, double tolerance)
      : before_(before), after_(after), tolerance_(tolerance), matches_(match_gpus(before, after)) {
    for (const auto& [old_index, new_index] : matches_) kept_[new_index] = new_index;
  }

  std::vector<ComparedGpu> gpus() {
    std::vector<ComparedGpu> gpus;
    for (const Gpu& gpu : before_.gpus) {
      if (!gpu.index) continue;
      const auto match = matches_.find(*gpu.index);
      gpus.push_back(match == matches_.end() ? entry_for(gpu, fate_of(gpu))
                                             : pair(gpu, *find_gpu(after_, match->second)));
    }
    for (const Gpu& gpu : after_.gpus) {
      if (gpu.index && !kept_.contains(*gpu.index)) gpus.push_back(entry_for(gpu, Presence::added));
    }
    return gpus;
  }

  std::vector<Finding> new_findings() const { return new_alarms(before_, after_, matches_); }

  std::size_t unmatched_cases() const { return unmatched_cases_; }

 private:
  Presence fate_of(const Gpu& gpu) const {
    // CPU devices stand in only while a machine has no GPU.
    const bool replaced =
        gpu.kind == GpuKind::cpu && std::ranges::count(after_.gpus, GpuKind::cpu, &Gpu::kind) == 0;
    return replaced || passed_over(after_, gpu) ? Presence::left_out : Presence::gone;
  }

  ComparedGpu pair(const Gpu& old_gpu, const Gpu& new_gpu) {
    const bool failed = new_gpu.failure && !old_gpu.failure;
    ComparedGpu gpu = entry_for(new_gpu, failed ? Presence::gone : Presence::both);
    gpu.changes = changes_between(old_gpu, new_gpu);
    if (failed) gpu.changes.push_back({"state", "working", text_of(new_gpu.failure->kind)});
    std::map<std::string, Measured> old_cases;
    for (const Measured& old_case : cases_of(before_, old_gpu, after_, matches_)) {
      old_cases[old_case.name] = old_case;
    }
    for (const Measured& new_case : cases_of(after_, new_gpu, before_, kept_)) {
      const auto old_case = old_cases.extract(new_case.name);
      if (old_case.empty()) {
        ++unmatched_cases_;
      } else if (old_case.mapped().figure || new_case.figure) {
        gpu.cases.push_back(weigh(old_case.mapped(), new_case, tolerance_));
        list_changes(gpu.changes, old_case.mapped(), new_case);
      }
    }
    unmatched_cases_ += old_cases.size();
    return gpu;
  }

  const Run& before_;
  const Run& after_;
  double tolerance_;
  Renumbering matches_;
  Renumbering kept_;  // the new run's matched GPUs, each to itself
  std::size_t unmatched_cases_ = 0;
};

std::vector<std::string> notes_on(const Run& before, const Run& after, std::size_t unmatched) {
  std::vector<std::string> notes = before.notes;
  for (const std::string& note : after.notes) {
    if (std::ranges::find(notes, note) == notes.end()) notes.push_back(note);
  }
  if (!before.complete) notes.emplace_back("The old run was cut short.");
  if (!after.complete) notes.emplace_back("The new run was cut short.");
  if (unmatched > 0) {
    notes.push_back(fmt::format("Cases left out because only one run has them: {}.", unmatched));
  }
  return notes;
}

ComparedRun entry_for(const Run& run) {
  return {.host = run.host.name,
          .time = run.host.time,
          .command = run.command,
          .complete = run.complete};
}

}  // namespace

Comparison compare(const Run& before, const Run& after, double tolerance) {
  Comparer comparer(before, after, tolerance);
  return {.before = entry_for(before),
          .after = entry_for(after),
          .tolerance = tolerance,
          .gpus = comparer.gpus(),
          .changes = changes_between(before, after),
          .notes = notes_on(before, after, comparer.unmatched_cases()),
          .findings = comparer.new_findings()};
}

}  // namespace pcie_bandwidth::commands
