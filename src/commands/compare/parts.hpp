#pragma once

#include <map>

#include "commands/compare/comparison.hpp"
#include "model/run.hpp"

namespace pcie_bandwidth::commands {

// A GPU's index in the old run, to its index in the new one.
using Renumbering = std::map<GpuIndex, GpuIndex>;

Renumbering match_gpus(const Run& before, const Run& after);

// Whether the run could have used a GPU of another run, and chose not to.
bool passed_over(const Run& run, const Gpu& gpu);

// A transfer or a latency, reduced to what two of them are compared by.
struct Measured {
  std::string name;
  std::optional<Figure> figure;
  std::vector<Rate> speeds;  // the samples, such that more is better
  bool jittery = false;      // it hangs on the host's scheduling more than on the link
  double drift = 0;          // on its link
  bool corrupt = false;
  std::optional<std::string_view> doubt;
  std::optional<Problem> problem;
  Command command = Command::measure;
  Placement placement;
  std::optional<Pinning> pinning;
  Bytes size;
  Bytes span;
  bool may_be_cached = false;
  std::size_t copying = 1;
};

// The cases of one GPU of `run`, named so that `other` gives the same case the same name.
std::vector<Measured> cases_of(const Run& run, const Gpu& gpu, const Run& other,
                               const Renumbering& renumbering);

ComparedCase weigh(const Measured& before, const Measured& after, double tolerance);

}  // namespace pcie_bandwidth::commands
