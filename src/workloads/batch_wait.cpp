#include "workloads/batch_wait.hpp"

#include <sys/prctl.h>

#include <ctime>
#include <thread>

namespace pcie_bandwidth::workloads {
namespace {

using namespace std::chrono_literals;

// Adds under half a percent to a batch.
constexpr Duration nap = 20us;
// The kernel's default would stretch each nap by 50 us.
constexpr Duration timer_slack = 1us;
// A wait that sleeps takes a hundredth of this.
constexpr Duration least_spinning = 1ms;

Duration own_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

}  // namespace

void BatchWait::finish(Queue& queue) {
  if (naps_) {
    const auto end = queue.mark();
    while (!end->done()) std::this_thread::sleep_for(nap);
  }
  if (naps_ || !shares_core_) return queue.finish();
  const Duration before = own_cpu_time();
  queue.finish();
  naps_ = own_cpu_time() - before > least_spinning;
  if (naps_) prctl(PR_SET_TIMERSLACK, timer_slack.count());
}

}  // namespace pcie_bandwidth::workloads
