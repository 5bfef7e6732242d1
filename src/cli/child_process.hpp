#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <variant>

#include "cli/channel.hpp"
#include "cli/child_state.hpp"

namespace pcie_bandwidth::cli {

// How a child ended. With neither a status nor a signal, it has stopped responding.
struct Ending {
  std::optional<int> status;
  std::optional<int> signal;
  bool on_main_thread = false;  // the signal came from a fault of that thread
  std::string last_line;        // that it printed
};

// A forked process that may crash or get stuck in the kernel, seen from its parent.
class ChildProcess {
 public:
  struct Work {
    std::function<void(const Channel&)> run;
    std::function<void()> interrupt;  // called on another of its threads
  };
  struct Listener {
    std::function<void(std::string_view)> printed;  // by the child, on either stream
    std::function<void()> tick;                     // at each heartbeat's interval, or sooner
  };

  // Call it while this process has one thread, after `block_signals`. Throws std::system_error.
  ChildProcess(const Work& work, Listener listener);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();  // kills it

  // Every message that it sent comes before its ending. `patience` is for a missing heartbeat.
  std::variant<Message, Ending> next(Duration patience);
  void acknowledge() const { channel_.acknowledge(); }

  // Waits for it to end, and kills it if that takes too long.
  Ending finish(Duration patience);

  // Any thread may call this.
  void interrupt();

 private:
  bool wait_for_event();
  void relay_output();
  void reap();
  Ending ending() const;

  Listener listener_;
  std::shared_ptr<ChildState> state_;
  Channel channel_;
  Descriptor output_;
  Descriptor child_signals_;
  pid_t pid_ = 0;
  std::mutex reaping_;  // once it is reaped, its number may be another process's
  std::optional<int> wait_status_;
  bool stopped_ = false;
  std::string output_tail_;
};

}  // namespace pcie_bandwidth::cli
