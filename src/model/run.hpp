#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/command.hpp"
#include "model/extras.hpp"
#include "model/finding.hpp"
#include "model/gpu.hpp"
#include "model/host.hpp"
#include "model/recommendation.hpp"
#include "model/result.hpp"
#include "model/soak.hpp"

namespace pcie_bandwidth {

// The result document of every command that looks at a machine.
struct Run {
  Command command = Command::measure;
  bool complete = true;  // false when cut short, and in the files of a soak that is still going
  Host host;
  // The chosen GPUs in the order of -g, then those on the bus that OpenCL lacks.
  std::vector<Gpu> gpus;
  // The address of each card that OpenCL offers and this run did not choose.
  std::vector<std::optional<PciAddress>> unchosen_gpus;
  std::vector<Result> results;
  std::vector<Total> totals;
  std::vector<Finding> findings;   // worst first
  std::optional<Verdict> verdict;  // known from its start, in a run of a command that gives one
  bool strict = false;             // any verdict but `pass` counts as a failure
  // Sentences that every format must show, such as "this is memory, not PCIe".
  std::vector<std::string> notes;

  std::vector<Recommendation> recommendations;  // `topology` and `matrix`
  std::vector<Soak> soaks;
  std::vector<Latency> latencies;
  Extras own;  // the results that only this command has

  bool operator==(const Run&) const = default;
};

inline bool gives_verdict(const Run& run) { return run.verdict.has_value(); }

// Null if the run has no such GPU.
const Gpu* find_gpu(const Run& run, GpuIndex index);
Gpu* find_gpu(Run& run, GpuIndex index);

}  // namespace pcie_bandwidth
