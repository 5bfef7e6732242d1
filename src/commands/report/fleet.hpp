#pragma once

#include <string>
#include <vector>

#include "commands/report/fleet_model.hpp"
#include "model/run.hpp"

namespace pcie_bandwidth::commands {

// What a fleet needs of one run: a host as that run alone shows it.
struct RunDigest {
  FleetHost host;
  std::vector<std::optional<PciAddress>> unchosen_gpus;
  std::vector<ModelTuning> tunings;
  std::vector<std::string> notes;
};

// Small, so that thousands can be held while their runs are let go.
RunDigest digest_of(const Run& run, const std::string& file);

// Runs with the same host name are of one machine. Their order does not matter.
Fleet fleet_of(std::vector<RunDigest> digests);

}  // namespace pcie_bandwidth::commands
