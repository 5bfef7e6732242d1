#include "traffic.hpp"

#include <algorithm>
#include <deque>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "clock/clock.hpp"

namespace layer {
namespace {

using namespace std::chrono_literals;

// A sleeper looks again this often, since its share grows when a neighbour stops.
constexpr Seconds longest_nap = 4ms;
// Beyond this the real runtime cannot keep up, and that shows.
constexpr Seconds longest_lag = 200ms;
constexpr double rounding_error = 0.01;  // bytes

struct Stretch {
  Route route;
  double end = 0;  // as a mark
};

struct Queue {
  std::deque<Stretch> pending;
  Route route;  // of the first pending stretch, or else of the last one
  double submitted = 0;
  double drained = 0;
  double awaited = 0;
  double rate = 0;
  Seconds idle{};   // since it drained
  int callers = 0;  // who are late keep their share, and make up for it with a head start

  bool active() const { return !pending.empty() || callers > 0; }
  bool reached(double mark) const { return drained + rounding_error >= mark; }
  Seconds time_to(double mark) const { return Seconds((mark - drained) / rate); }

  void pass(Seconds time) {
    if (pending.empty()) {
      idle += time;
      return;
    }
    drained += rate * time.count();
    if (!reached(pending.front().end)) return;
    idle = -time_to(pending.front().end);
    drained = pending.front().end;
    pending.pop_front();
    if (!pending.empty()) route = pending.front().route;
  }

  void add(const Route& way, double bytes) {
    const Seconds head_start = pending.empty() ? std::min<Seconds>(idle, lag()) : 0s;
    if (pending.empty() || pending.back().route != way) pending.push_back({.route = way});
    pending.back().end = submitted += bytes;
    idle = 0s;
    pass(head_start);
  }
};

struct Traffic {
  std::mutex mutex;
  std::map<QueueHandle, Queue> queues;
  Clock::time_point time = real_now();
  std::vector<Route> shared_routes;
  std::vector<double> shared_rates;

  void set_rates() {
    std::vector<Route> routes;
    for (const auto& [handle, queue] : queues) {
      if (queue.active()) routes.push_back(queue.route);
    }
    if (routes != shared_routes) shared_rates = share_out(routes);
    shared_routes = routes;
    for (auto rate = shared_rates.begin(); auto& [handle, queue] : queues) {
      if (queue.active()) queue.rate = *rate++;
    }
  }

  // Steps from one end of a stretch to the next, since rates change only there.
  void catch_up() {
    const auto now = real_now();
    for (Seconds left = now - std::exchange(time, now); left > 0s;) {
      set_rates();
      Seconds step = left;
      for (const auto& [handle, queue] : queues) {
        if (!queue.pending.empty()) step = std::min(step, queue.time_to(queue.pending.front().end));
      }
      for (auto& [handle, queue] : queues) queue.pass(step);
      left -= step;
    }
  }
};

void set_lag(Seconds time) {
  lag() = std::chrono::round<std::chrono::nanoseconds>(std::min(time, longest_lag));
}

}  // namespace

int submit(QueueHandle handle, const Load& load, const RealCall& enqueue) {
  // A thread that feeds two queues feeds them at the same instant, so neither starts alone.
  thread_local std::set<Queue*> fed;
  if (!is_limited(load.route)) return enqueue();
  const auto entered = Clock::now();
  auto& traffic = lasting<Traffic>();
  std::unique_lock lock(traffic.mutex);
  traffic.catch_up();
  set_lag(traffic.time - entered);
  Queue& queue = traffic.queues[handle];
  if (queue.pending.empty()) queue.route = load.route;
  if (load.large) fed.insert(&queue);
  const auto hold_shares = [&](int change) {
    queue.callers += change;
    for (Queue* other : fed) other->callers += change;
  };
  hold_shares(1);
  traffic.set_rates();
  queue.add(load.route, load.bytes);
  lock.unlock();
  const int status = enqueue();
  lock.lock();
  traffic.catch_up();
  hold_shares(-1);
  lock.unlock();
  set_lag(real_now() - entered);
  return status;
}

Mark end_of(QueueHandle queue) {
  auto& traffic = lasting<Traffic>();
  const std::scoped_lock lock(traffic.mutex);
  return {.queue = queue, .bytes = traffic.queues[queue].submitted};
}

int await(const Mark& mark, const RealCall& wait) {
  const auto entered = Clock::now();
  auto& traffic = lasting<Traffic>();
  std::unique_lock lock(traffic.mutex);
  Queue& queue = traffic.queues[mark.queue];
  if (mark.bytes <= queue.awaited) {
    lock.unlock();
    return wait();
  }
  traffic.catch_up();
  ++queue.callers;
  lock.unlock();
  const int status = wait();
  lock.lock();
  for (traffic.catch_up(); !queue.reached(mark.bytes); traffic.catch_up()) {
    const Seconds nap = std::min(longest_nap, queue.time_to(mark.bytes));
    lock.unlock();
    std::this_thread::sleep_for(nap);
    lock.lock();
  }
  --queue.callers;
  queue.awaited = std::max(queue.awaited, mark.bytes);
  const auto drained_at = traffic.time - queue.idle + queue.time_to(mark.bytes);
  lock.unlock();
  const auto now = real_now();
  set_lag(std::min<Seconds>(now - drained_at, now - entered));
  return status;
}

}  // namespace layer
