#include "traffic.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <mutex>
#include <thread>
#include <utility>

namespace layer {
namespace {

using namespace std::chrono_literals;

// A sleeper looks again this often, since its share grows when a neighbour stops.
constexpr Seconds longest_nap = 4ms;
// Credit is for a stream that goes straight on, not for whatever the queue does next.
constexpr Seconds credit_lifetime = 1ms;
constexpr double rounding_error = 0.01;  // bytes

struct Stretch {
  Route route;
  double end = 0;  // as a mark
};

// A thread that wakes late is no fault of the program under test. So a queue that has drained
// keeps its share until its waiter is back, and its next transfers are credited with those bytes.
struct Queue {
  std::deque<Stretch> pending;
  Route route;  // of the first pending stretch, or else of the last one
  double submitted = 0;
  double drained = 0;
  double rate = 0;
  int waiters = 0;
  double credit = 0;
  Clock::time_point credit_time;

  bool active() const { return !pending.empty() || waiters > 0; }
  Seconds time_to(double mark) const { return Seconds((mark - drained) / rate); }

  void drain_for(Seconds time) {
    (pending.empty() ? credit : drained) += rate * time.count();
    if (pending.empty() || drained + rounding_error < pending.front().end) return;
    drained = pending.front().end;
    pending.pop_front();
    credit = 0;
    if (!pending.empty()) route = pending.front().route;
  }
};

struct Traffic {
  std::mutex mutex;
  std::map<cl_command_queue, Queue> queues;
  Clock::time_point time = Clock::now();
  std::vector<Route> shared_routes;
  std::vector<double> shared_rates;

  std::vector<Queue*> rate_active_queues() {
    std::vector<Queue*> active;
    std::vector<Route> routes;
    for (auto& [handle, queue] : queues) {
      if (!queue.active()) continue;
      active.push_back(&queue);
      routes.push_back(queue.route);
    }
    if (routes != shared_routes) shared_rates = share_out(routes);
    shared_routes = routes;
    for (std::size_t i = 0; i < active.size(); ++i) active[i]->rate = shared_rates[i];
    return active;
  }

  // Steps from one end of a stretch to the next, since rates change only there.
  void catch_up() {
    const auto now = Clock::now();
    for (Seconds left = now - std::exchange(time, now); left > 0s;) {
      const auto active = rate_active_queues();
      Seconds step = left;
      for (const Queue* queue : active) {
        if (queue->pending.empty()) continue;
        step = std::min(step, queue->time_to(queue->pending.front().end));
      }
      for (Queue* queue : active) queue->drain_for(step);
      left -= step;
    }
  }
};

}  // namespace

void submit(cl_command_queue handle, const Route& route, double bytes) {
  auto& traffic = lasting<Traffic>();
  const std::scoped_lock lock(traffic.mutex);
  traffic.catch_up();
  Queue& queue = traffic.queues[handle];
  if (queue.pending.empty()) {
    const bool goes_on = queue.route == route && traffic.time - queue.credit_time < credit_lifetime;
    if (!goes_on) queue.credit = 0;
    queue.route = route;
  }
  // At most half, so that no transfer looks instant.
  const double discount = std::min(queue.credit, bytes / 2);
  queue.credit -= discount;
  queue.submitted += bytes - discount;
  if (queue.pending.empty() || queue.pending.back().route != route) {
    queue.pending.push_back({.route = route});
  }
  queue.pending.back().end = queue.submitted;
}

Mark end_of(cl_command_queue queue) {
  auto& traffic = lasting<Traffic>();
  const std::scoped_lock lock(traffic.mutex);
  return {.queue = queue, .bytes = traffic.queues[queue].submitted};
}

cl_int await(const Mark& mark, const std::function<cl_int()>& real_wait) {
  auto& traffic = lasting<Traffic>();
  std::unique_lock lock(traffic.mutex);
  traffic.catch_up();
  Queue& queue = traffic.queues[mark.queue];
  const auto reached = [&] { return queue.drained + rounding_error >= mark.bytes; };
  const int holds_share = reached() ? 0 : 1;
  queue.waiters += holds_share;
  lock.unlock();
  const cl_int status = real_wait();
  prctl(PR_SET_TIMERSLACK, 1);
  lock.lock();
  for (traffic.catch_up(); !reached(); traffic.catch_up()) {
    const Seconds nap = std::min(longest_nap, queue.time_to(mark.bytes));
    lock.unlock();
    std::this_thread::sleep_for(nap);
    lock.lock();
  }
  queue.waiters -= holds_share;
  queue.credit_time = traffic.time;
  return status;
}

void request_prompt_wakeups() {
  // The kernel's sched_attr. Since Linux 6.12, a thread with a short slice preempts the others
  // when it wakes; earlier kernels ignore the slice. New threads inherit it.
  const struct {
    std::uint32_t size = 48;
    std::uint32_t policy = SCHED_OTHER;
    std::uint64_t flags = 0;
    std::int32_t nice = getpriority(PRIO_PROCESS, 0);
    std::uint32_t priority = 0;
    std::uint64_t slice_ns = 300'000;
    std::uint64_t unused[2] = {};
  } attributes;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    syscall(SYS_sched_setattr, std::stoi(thread.path().filename()), &attributes, 0);
  }
}

}  // namespace layer
