#include "clock.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <ctime>

using std::chrono::nanoseconds;
using std::chrono::seconds;
using std::chrono::steady_clock;

namespace {

// Unless this library is preloaded, the C library's comes before its own, and none follows.
void* find_real_clock() {
  void* next = dlsym(RTLD_NEXT, "clock_gettime");
  return next != nullptr ? next : dlsym(RTLD_DEFAULT, "clock_gettime");
}

int real_clock_gettime(clockid_t clock, timespec* time) {
  static const auto real = reinterpret_cast<decltype(&clock_gettime)>(find_real_clock());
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
extern "C" int clock_gettime(clockid_t clock_id, timespec* tp) noexcept {
  if (clock_id != CLOCK_MONOTONIC) return real_clock_gettime(clock_id, tp);
  thread_local nanoseconds latest{};
  latest = std::max(latest, layer::real_now().time_since_epoch() - layer::lag());
  *tp = {.tv_sec = latest / seconds(1), .tv_nsec = (latest % seconds(1)).count()};
  return 0;
}
