#include "clock.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <ctime>

using std::chrono::nanoseconds;
using std::chrono::seconds;
using std::chrono::steady_clock;

namespace {

int real_clock_gettime(clockid_t clock, timespec* time) {
  static const auto real =
      reinterpret_cast<decltype(&clock_gettime)>(dlsym(RTLD_NEXT, "clock_gettime"));
  return real(clock, time);
}

}  // namespace

steady_clock::time_point layer::real_now() {
  timespec time{};
  real_clock_gettime(CLOCK_MONOTONIC, &time);
  return steady_clock::time_point(seconds(time.tv_sec) + nanoseconds(time.tv_nsec));
}

nanoseconds& layer::lag() {
  thread_local nanoseconds lag{};
  return lag;
}

// steady_clock::now() itself cannot be replaced in the portable program, which has it inside.
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (clock != CLOCK_MONOTONIC) return real_clock_gettime(clock, time);
  thread_local nanoseconds latest{};
  latest = std::max(latest, layer::real_now().time_since_epoch() - layer::lag());
  *time = {.tv_sec = latest / seconds(1), .tv_nsec = (latest % seconds(1)).count()};
  return 0;
}
