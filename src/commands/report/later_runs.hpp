#pragma once

#include <map>

#include "commands/report/parts.hpp"

namespace pcie_bandwidth::commands {

// Decides whether what a run said of a machine has been overruled since. It takes a complete, later
// run of the same command to do that: a short `check` does not disprove what a `soak` found.
class LaterRuns {
 public:
  // From the newest run on, each after its own findings were asked about.
  void add(const RunDigest& run);

  // A failure stands until its slots pass, and anything milder until they are measured.
  bool clear(const RunDigest& run, const HostFinding& finding) const;
  bool overrule(const RunDigest& run, const std::vector<Place>& places, Verdict verdict) const;

 private:
  struct Measured {
    Command command;
    unsigned gpu_count;
    std::map<Place, Coverage> slots;

    auto operator<=>(const Measured&) const = default;
  };

  bool any(const RunDigest& run, const auto& suffices) const;

  // Only the newest of runs that measured the same, so that a long history costs little.
  std::map<Measured, const RunDigest*> runs_;
  std::map<Place, const RunDigest*> offered_;
};

}  // namespace pcie_bandwidth::commands
