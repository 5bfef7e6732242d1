#pragma once

#include <functional>
#include <string_view>

#include "model/request.hpp"
#include "model/run.hpp"
#include "runner/machine.hpp"

namespace pcie_bandwidth::runner {

// Both are called on the caller's thread.
struct Observer {
  // `done` is the fraction of the whole command, or an estimate of it.
  std::function<void(std::string_view activity, double done)> progress = [](auto, auto) {};
  // A soak's results so far, every few seconds.
  std::function<void(const Run&)> checkpoint = [](const Run&) {};
};

// Any command that looks at this machine. Throws BadRequest before it allocates anything, or
// CannotProceed. A GPU that fails becomes a finding, and an interrupted run is incomplete.
Run run_command(const Request& request, Machine& machine, const Observer& observer);

// `topology`, for a machine that is only described.
Run describe_topology(const Request& request, Host host, std::vector<Gpu> gpus);

}  // namespace pcie_bandwidth::runner
