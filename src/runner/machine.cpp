#include "runner/machine.hpp"

namespace pcie_bandwidth::runner {

bool release(Machine& machine, Duration timeout) {
  Scheduler& scheduler = *machine.scheduler;
  if (machine.wedged || scheduler.interrupted()) return false;
  for (auto& device : machine.devices) scheduler.spawn([last_owner = std::move(device)] {});
  scheduler.spawn([last_owner = std::move(machine.bus)] {});
  return scheduler.wait_for_threads(scheduler.now() + timeout);
}

}  // namespace pcie_bandwidth::runner
