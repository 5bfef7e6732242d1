#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "commands/tune/tuning.hpp"
#include "model/command.hpp"
#include "model/finding.hpp"
#include "model/gpu.hpp"

namespace pcie_bandwidth {

// Pinned DMA copies of one GPU in one direction.
struct FleetRate {
  Rate rate;
  std::optional<Bytes> small_size;  // known if the copies were too small to fill the link
  unsigned copying = 1;             // GPUs that copied at once, this one included
  bool remote = false;              // the memory was off the GPU's node
  bool trusted = true;              // not if others slowed it, or it is impossible
  bool may_be_cached = false;
  std::optional<double> deviation;  // -0.25 is 25% below its group's median
  bool outlier = false;
  bool operator==(const FleetRate&) const = default;
};

struct FleetGpu {
  std::optional<GpuIndex> index;
  std::string model;  // with its vendor: "NVIDIA H100 PCIe"
  GpuKind kind = GpuKind::discrete;
  std::optional<PciAddress> pci;
  std::optional<std::string> uuid;
  std::optional<std::string> slot;
  LinkMode link;
  bool link_under_load = false;
  bool busy = false;
  std::optional<FleetRate> h2d;
  std::optional<FleetRate> d2h;
  std::optional<Duration> latency;  // the median of a small blocking copy to the GPU
  std::optional<Verdict> verdict;   // its own run's, or worse if its peers show it up
  bool operator==(const FleetGpu&) const = default;
};

// The GPUs of one model in one machine: a row of a wiki's table.
struct FleetRow {
  std::string model;
  unsigned count = 0;
  LinkMode link;            // the slowest of theirs
  std::optional<Rate> h2d;  // medians over the GPUs
  std::optional<Rate> d2h;
  std::optional<Duration> latency;
  bool operator==(const FleetRow&) const = default;
};

// One machine. Of several runs, each fact comes from the latest that knows it.
struct FleetHost {
  std::string name;  // the file's, if the run has none
  std::vector<std::string> files;
  std::vector<Command> commands;
  std::chrono::sys_seconds time{};  // of its latest run
  bool complete = true;
  std::optional<std::string> cpu;
  std::optional<std::string> kernel;
  std::optional<std::string> driver;
  std::optional<unsigned> gpu_count;
  std::vector<FleetGpu> gpus;
  std::vector<FleetRow> rows;
  // Its own warnings and failures, and what its peers show: `odd-one-out` for a slow GPU,
  // `link-degraded` for a lesser link, `gpu-missing` for fewer GPUs. Worst first.
  std::vector<Finding> findings;
  bool outlier = false;            // it differs from its peers in one of those ways
  std::optional<Verdict> verdict;  // unknown if nothing graded it and nothing is wrong
  bool operator==(const FleetHost&) const = default;
};

// The rates of the GPUs that should perform alike: one model and direction, measured alike.
struct FleetGroup {
  std::string model;
  Direction direction = Direction::h2d;
  unsigned copying = 1;
  std::optional<Bytes> small_size;
  bool remote = false;
  Rate median;
  std::optional<Rate> threshold;  // below it lie the outliers; unknown if the group is too small
  std::vector<Rate> rates;        // ascending, never empty
  bool operator==(const FleetGroup&) const = default;
};

// How a group was measured, where not in the plain way: "8 at once, remote memory", or nothing.
std::string conditions_text(const FleetGroup& group);

// The best that `tune` found for a model: the advice of the GPU that went fastest.
struct ModelTuning {
  std::string model;
  std::string host;
  unsigned gpus_tuned = 1;
  Tuning tuning;
  bool operator==(const ModelTuning&) const = default;
};

// What `report` makes of several saved runs.
struct Fleet {
  std::vector<FleetHost> hosts;    // failing hosts, then outliers, then the rest, each by name
  std::vector<FleetGroup> groups;  // by model, conditions and direction
  std::vector<ModelTuning> tunings;
  std::optional<Verdict> verdict;  // the worst host's
  std::vector<std::string> notes;  // sentences that every format must show
  bool operator==(const Fleet&) const = default;
};

}  // namespace pcie_bandwidth
