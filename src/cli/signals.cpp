#include "cli/signals.hpp"

#include <algorithm>
#include <array>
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

const sigset_t& ending_signals() {
  static const sigset_t signals = [] {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    struct sigaction hangup {};
    sigaction(SIGHUP, nullptr, &hangup);
    if (hangup.sa_handler != SIG_IGN) sigaddset(&set, SIGHUP);
    return set;
  }();
  return signals;
}

}  // namespace

// The signals are blocked and waited for, because OpenCL compilers replace handlers.
void block_signals() {
  sigset_t blocked = ending_signals();
  sigaddset(&blocked, SIGHUP);  // a compiler would stop ignoring it
  // A closed pipe or a file too large then fails the write, and the other outputs still get theirs.
  sigaddset(&blocked, SIGPIPE);
  sigaddset(&blocked, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
}

bool signal_is_pending() {
  sigset_t pending;
  sigpending(&pending);
  return std::ranges::any_of(std::array{SIGINT, SIGTERM, SIGHUP}, [&](int signal) {
    return sigismember(&pending, signal) == 1 && sigismember(&ending_signals(), signal) == 1;
  });
}

std::optional<int> wait_for_signal(Duration timeout) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(timeout);
  const timespec time{seconds.count(), (timeout - seconds).count()};
  const int signal = sigtimedwait(&ending_signals(), nullptr, &time);
  return signal > 0 ? std::optional(signal) : std::nullopt;
}

void watch_signals(std::function<void()> interrupt) {
  block_signals();
  std::thread([signals = ending_signals(), interrupt = std::move(interrupt)] {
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
