#include <algorithm>
#include <set>

#include "commands/report/parts.hpp"

namespace pcie_bandwidth::commands {
namespace {

template <typename Value>
void fill(std::optional<Value>& newer, const std::optional<Value>& older) {
  if (!newer) newer = older;
}

void fill(FleetGpu& newer, const FleetGpu& older) {
  fill(newer.index, older.index);
  fill(newer.uuid, older.uuid);
  fill(newer.latency, older.latency);
  if (!newer.link_under_load && older.link_under_load) {
    newer.link = older.link;
    newer.link_under_load = true;
  }
  for (const Direction direction : both_directions) {
    auto& rate = rate_in(newer, direction);
    const auto& old_rate = rate_in(older, direction);
    if (old_rate && (!rate || plainness(*old_rate) > plainness(*rate))) rate = old_rate;
  }
}

// The newest run says which cards the machine has. A complete run overrules what older runs of
// its command said of its GPUs, so that a mended machine stops failing.
class Merger {
 public:
  explicit Merger(const RunDigest& newest) : newest_(newest) {
    host_.name = newest.host.name;
    host_.time = newest.host.time;
  }

  void add(const FleetHost& run) {
    const Command command = run.commands.front();
    const bool leads = std::ranges::count(host_.commands, command) == 0;
    host_.files.push_back(run.files.front());
    fill(host_.cpu, run.cpu);
    fill(host_.kernel, run.kernel);
    fill(host_.driver, run.driver);
    fill(host_.gpu_count, run.gpu_count);
    const std::vector<GpuIndex> counted = add_gpus(run, command);
    for (const Finding& finding : run.findings) {
      const bool of_counted =
          std::ranges::find_first_of(finding.gpus, counted) != finding.gpus.end();
      if (finding.gpus.empty() ? leads && !is_back(finding, run) : of_counted)
        add_finding(host_, finding);
    }
    if (!leads) return;
    host_.commands.push_back(command);
    host_.complete = host_.complete && run.complete;
    if (&run == &newest_.host) host_.verdict = run.verdict;
  }

  FleetHost host() && { return std::move(host_); }

 private:
  // Whether a card that an older run missed is in OpenCL now.
  bool is_back(const Finding& finding, const FleetHost& run) const {
    return &run != &newest_.host && finding.code == FindingCode::gpu_missing && finding.device &&
           std::ranges::any_of(newest_.host.gpus, [&](const FleetGpu& gpu) {
             return gpu.index && gpu.pci == finding.device;
           });
  }

  // The GPUs of which this run has the last word for its command.
  std::vector<GpuIndex> add_gpus(const FleetHost& run, Command command) {
    std::vector<GpuIndex> counted;
    for (const FleetGpu& gpu : run.gpus) {
      FleetGpu* merged = admit(gpu, &run == &newest_.host);
      if (merged == nullptr || settled_.contains({command, place_of(gpu)})) continue;
      fill(*merged, gpu);
      merged->verdict = std::max(merged->verdict, gpu.verdict);
      if (gpu.index) counted.push_back(*gpu.index);
      if (run.complete) settled_.insert({command, place_of(gpu)});
    }
    return counted;
  }

  // Null for a card that has since been taken out or replaced.
  FleetGpu* admit(const FleetGpu& gpu, bool of_newest) {
    if (of_newest) return &host_.gpus.emplace_back(gpu);
    const auto known = std::ranges::find(host_.gpus, place_of(gpu), place_of);
    if (known != host_.gpus.end()) {
      return known->uuid && gpu.uuid && known->uuid != gpu.uuid ? nullptr : &*known;
    }
    const bool unchosen = std::ranges::count(newest_.unchosen_gpus, gpu.pci) > 0;
    return unchosen ? &host_.gpus.emplace_back(gpu) : nullptr;
  }

  const RunDigest& newest_;
  FleetHost host_;
  std::set<std::pair<Command, Place>> settled_;
};

}  // namespace

FleetHost merge_runs(std::span<const RunDigest> runs) {
  Merger merger(runs.front());
  for (const RunDigest& run : runs) merger.add(run.host);
  return std::move(merger).host();
}

}  // namespace pcie_bandwidth::commands
