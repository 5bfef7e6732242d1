#pragma once

#include <functional>

#include "commands/watch/watch_log.hpp"
#include "model/request.hpp"
#include "model/run.hpp"
#include "runner/machine.hpp"

namespace pcie_bandwidth::commands {

struct WatchOptions {
  Duration interval = std::chrono::seconds(1);
  std::optional<Duration> duration;  // or until it is interrupted
  // Links are read at least this often, however seldom they are shown.
  Duration longest_period = std::chrono::seconds(1);

  bool operator==(const WatchOptions&) const = default;
};

// The readings so far of the chosen GPUs.
class Watching {
 public:
  Watching(const Request& request, Host host) : request_(request), host_(std::move(host)) {}

  std::vector<WatchLog> logs;

  Run run(bool complete) const;

 private:
  const Request& request_;
  Host host_;
};

// Both are called on the caller's thread.
struct WatchObserver {
  std::function<void(const GpuStatus&, const LinkChange&)> change = [](auto&, auto&) {};
  std::function<void(const Watching&, Duration elapsed)> interval = [](auto&, auto) {};
};

// Reads the links of the GPUs on the bus, and starts no runtime. Throws BadRequest for a GPU that
// is not there, and CannotProceed if there is none.
Run watch_links(const Request& request, runner::Machine& machine, const WatchObserver& observer);

}  // namespace pcie_bandwidth::commands
