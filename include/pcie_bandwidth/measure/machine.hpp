#pragma once

#include <memory>
#include <vector>

#include "pcie_bandwidth/measure/scheduler.hpp"
#include "pcie_bandwidth/ports/bus.hpp"
#include "pcie_bandwidth/ports/gpu_runtime.hpp"
#include "pcie_bandwidth/ports/numa.hpp"

namespace pcie_bandwidth::measure {

// All that a command can reach.
struct Machine {
  Host host;
  std::shared_ptr<Scheduler> scheduler;
  std::shared_ptr<const Numa> numa;
  std::shared_ptr<const Bus> bus;  // dropped if it hangs
  FindOffers find_offers;

  // Every device that was found. Letting one go is a driver call, so that waits for `release`.
  std::vector<std::shared_ptr<Device>> devices;
  bool wedged = false;  // a driver has hung or failed, so ask nothing more of it
};

// Frees the devices. If it says no, the process must end without running destructors.
bool release(Machine& machine, Duration timeout);

}  // namespace pcie_bandwidth::measure
