#include "runner/machine.hpp"

#include <algorithm>

namespace pcie_bandwidth::runner {

// The results are out by then, so a driver that is slow to let go is not worth more patience.
Duration release_time(Duration timeout) {
  return std::min<Duration>(timeout, std::chrono::seconds(5));
}

bool release(Machine& machine, Duration timeout) {
  Scheduler& scheduler = *machine.scheduler;
  if (machine.wedged || scheduler.interrupted()) return false;
  for (auto& device : machine.devices) scheduler.spawn([last_owner = std::move(device)] {});
  scheduler.spawn([last_owner = std::move(machine.bus)] {});
  return scheduler.wait_for_threads(scheduler.now() + timeout);
}

}  // namespace pcie_bandwidth::runner
