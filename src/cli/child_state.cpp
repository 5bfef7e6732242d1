#include "cli/child_state.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <string_view>
#include <thread>
#include <vector>

#include "cli/signals.hpp"
#include "runner/gpu_use.hpp"

namespace pcie_bandwidth::cli {
namespace {

ChildState* state_for_handler = nullptr;
std::array<struct sigaction, NSIG> former_actions;

// Only tells which thread it was. The process then dies as it would have.
void note_crash(int signal, siginfo_t* cause, void* /*context*/) {
  if (state_for_handler->fatal_signal.exchange(signal) == 0 && cause->si_code != SI_USER) {
    runner::GpuUse::note_crash_of_this_thread();
    state_for_handler->main_thread_crashed = syscall(SYS_gettid) == getpid();
  }
  sigaction(signal, &former_actions[signal], nullptr);
  const bool strikes_again = cause->si_code > 0;
  if (!strikes_again) raise(signal);
}

void catch_crash(int signal, struct sigaction* former) {
  struct sigaction action {};
  action.sa_sigaction = note_crash;
  action.sa_flags = SA_SIGINFO;
  sigaction(signal, &action, former);
}

// A child that is stuck in the kernel cannot close them, and a reader of a pipe would wait for it.
void close_inherited_files(const Inheritance& inherited) {
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(inherited.output, STDOUT_FILENO);
  dup2(inherited.output, STDERR_FILENO);
  std::vector<int> numbers;
  std::error_code no_proc;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", no_proc)) {
    numbers.push_back(std::stoi(entry.path().filename()));
  }
  for (const int number : numbers) {
    if (number > STDERR_FILENO && number != inherited.channel && number != inherited.parent_stat)
      close(number);
  }
}

// The state follows the program's name, which is in brackets and has at most 15 characters.
bool is_stopped(int stat_file) {
  std::array<char, 64> start{};
  if (pread(stat_file, start.data(), start.size() - 1, 0) <= 0) return false;
  const std::string_view text = start.data();
  return text.substr(text.rfind(')') + 1).starts_with(" T");
}

[[noreturn]] void stay_attached(const Inheritance& inherited,
                                const std::function<void()>& interrupt) {
  ChildState& state = *inherited.state;
  for (;; ++state.heartbeats) {
    // nvidia-smi lists this process, so it is the one that people signal. The parent decides.
    const auto signal = wait_for_signal(heartbeat_interval);
    if (state.interrupted) {
      interrupt();
    } else if (signal) {
      kill(inherited.parent, *signal);
    }
    // The parent cannot pass SIGSTOP on.
    if (is_stopped(inherited.parent_stat)) {
      state.stopped_with_parent = true;
      raise(SIGSTOP);
      state.stopped_with_parent = false;
    }
    catch_aborts_again();
    // A driver that hangs with the address space locked freezes every thread that allocates. This
    // call then blocks too, and the heartbeat ends.
    unsigned char resident = 0;
    mincore(&state, 1, &resident);
  }
}

}  // namespace

void catch_aborts_again() {
  if (state_for_handler->fatal_signal == 0) catch_crash(SIGABRT, nullptr);
}

void attach_to_parent(const Inheritance& inherited, std::function<void()> interrupt) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != inherited.parent) raise(SIGKILL);
  close_inherited_files(inherited);
  state_for_handler = inherited.state.get();
  for (const int signal : {SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGFPE}) {
    catch_crash(signal, &former_actions[signal]);
  }
  std::thread(stay_attached, inherited, std::move(interrupt)).detach();
}

}  // namespace pcie_bandwidth::cli
