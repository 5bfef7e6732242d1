#include "clock.hpp"

#include <algorithm>
#include <ctime>

using std::chrono::nanoseconds;
using std::chrono::steady_clock;

steady_clock::time_point layer::real_now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return steady_clock::time_point(std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec));
}

nanoseconds& layer::lag() {
  thread_local nanoseconds lag{};
  return lag;
}

steady_clock::time_point steady_clock::now() noexcept {
  thread_local time_point latest;
  return latest = std::max(latest, layer::real_now() - layer::lag());
}
