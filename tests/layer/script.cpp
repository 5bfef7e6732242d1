#include "script.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>

#include "ledger.hpp"

namespace layer {
namespace {

// A device's time stands still in longer pauses between transfers. Otherwise a slow kernel compiler
// could use up the whole script before the part of the run that it was written for.
constexpr Seconds longest_pause{0.2};

struct Stopwatch {
  Clock::time_point last_load = Clock::now();
  Seconds until_then{};

  Seconds at(Clock::time_point now) const {
    return until_then + std::clamp<Seconds>(now - last_load, {}, longest_pause);
  }

  void note_load(Clock::time_point now) {
    until_then = at(now);
    last_load = std::max(last_load, now);  // each thread's clock has its own lag
  }
};

struct Script {
  std::mutex mutex;
  std::map<DeviceIndex, Stopwatch> stopwatches;
  std::map<DeviceIndex, std::size_t> changes_made;
  std::map<const Fault*, std::uint64_t> occasions_seen;

  double time_of(DeviceIndex device) const {
    const auto found = stopwatches.find(device);
    return found == stopwatches.end() ? 0 : found->second.at(Clock::now()).count();
  }
};

void replace_file(const FileChange& change) {
  const std::string draft = change.path + ".new";
  std::ofstream(draft) << change.text;
  std::filesystem::rename(draft, change.path);
}

bool matches(const Fault& fault, std::string_view occasion, DeviceIndex device) {
  return (fault.device == no_device || fault.device == device) &&
         std::ranges::any_of(fault.occasions,
                             [&](const auto& prefix) { return occasion.starts_with(prefix); });
}

void stop_other_threads() {
  std::signal(SIGUSR2, [](int) {
    for (;;) pause();
  });
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    const int thread = std::stoi(task.path().filename());
    if (thread != gettid()) tgkill(getpid(), thread, SIGUSR2);
  }
}

}  // namespace

void note_load(DeviceIndex device) {
  auto& script = lasting<Script>();
  const std::scoped_lock lock(script.mutex);
  Stopwatch& stopwatch = script.stopwatches[device];
  stopwatch.note_load(Clock::now());
  const auto& changes = config().devices.at(device).changes;
  for (auto& made = script.changes_made[device];
       made < changes.size() && changes[made].time <= script.time_of(device); ++made) {
    replace_file(changes[made]);
  }
}

double current_speed(DeviceIndex device) {
  auto& script = lasting<Script>();
  const std::scoped_lock lock(script.mutex);
  double speed = 1;
  for (const Spell& spell : config().devices.at(device).spells) {
    const double elapsed = script.time_of(device) - spell.start;
    if (elapsed >= 0 && std::fmod(elapsed, spell.period) < spell.length) speed *= spell.speed;
  }
  return speed;
}

const Fault* fault_for(std::string_view occasion, DeviceIndex device) {
  auto& script = lasting<Script>();
  const std::scoped_lock lock(script.mutex);
  for (const Fault& fault : config().faults) {
    if (!matches(fault, occasion, device) || script.time_of(device) < fault.after) continue;
    const auto seen = ++script.occasions_seen[&fault];
    if (seen < fault.first || seen > fault.last) continue;
    record("fault " + std::string(occasion));
    return &fault;
  }
  return nullptr;
}

const Fault* enter_call(std::string_view function, DeviceIndex device) {
  record("call " + std::string(function));
  const Fault* fault = fault_for(function, device);
  if (!fault || fault->action == "fail") return fault;
  if (fault->action == "freeze") stop_other_threads();
  while (fault->action == "hang" || fault->action == "freeze") pause();
  prctl(PR_SET_DUMPABLE, 0);  // leaves no core file
  if (fault->action == "segfault") {
    // Unlike raise(), a real fault strikes again if a handler returns, as LLVM's does.
    *static_cast<volatile char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) =
        0;
  }
  std::abort();
}

}  // namespace layer
