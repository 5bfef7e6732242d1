#include "cli/signals.hpp"

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

namespace pcie_bandwidth::cli {
namespace {

constexpr int signal_status_base = 128;
// `timeout` signals both the process and its group, so two that come together count as one.
constexpr auto same_request = std::chrono::seconds(1);

std::atomic<int> first_signal = 0;

}  // namespace

// The signals are blocked and waited for, because OpenCL compilers replace handlers.
void watch_signals(std::function<void()> interrupt) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  sigset_t blocked = signals;
  // A closed pipe or a file too large then fails the write, and the other outputs still get theirs.
  sigaddset(&blocked, SIGPIPE);
  sigaddset(&blocked, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  std::thread([signals, interrupt = std::move(interrupt)] {
    int signal = 0;
    sigwait(&signals, &signal);
    first_signal = signal;
    const auto first_time = std::chrono::steady_clock::now();
    interrupt();
    do {
      sigwait(&signals, &signal);
    } while (std::chrono::steady_clock::now() - first_time <= same_request);
    std::_Exit(signal_status_base + signal);
  }).detach();
}

std::optional<int> interrupted_status() {
  if (first_signal == 0) return std::nullopt;
  return signal_status_base + first_signal;
}

}  // namespace pcie_bandwidth::cli
