#include "runner/simulated_scheduler.hpp"

#include <algorithm>
#include <thread>

namespace pcie_bandwidth::runner {

bool SimulatedScheduler::wait(Lock& lock, const std::function<bool()>& ready, Duration deadline) {
  while (!ready() && now() < deadline) {
    Waiter waiter{&ready, deadline};
    waiters_.push_back(&waiter);
    leave();
    waiter.wake_up.wait(lock, [&] { return waiter.woken; });
    waiters_.remove(&waiter);
  }
  return ready();
}

// Nothing but this and a deadline wakes a thread, so a forgotten `notify` shows here too.
void SimulatedScheduler::notify() {
  for (Waiter* waiter : waiters_) {
    if (!waiter->woken && (*waiter->ready)()) wake(*waiter);
  }
}

void SimulatedScheduler::sleep_until(Duration time) {
  auto held = lock();
  wait(
      held, [] { return false; }, time);
}

void SimulatedScheduler::start_thread(std::function<void()> body) {
  const auto held = lock();
  ++running_;
  std::thread([this, body = std::move(body)] {
    body();
    const auto leaving = lock();
    leave();
  }).detach();
}

void SimulatedScheduler::wake(Waiter& waiter) {
  waiter.woken = true;
  ++running_;
  waiter.wake_up.notify_one();
}

void SimulatedScheduler::leave() {
  if (--running_ > 0) return;
  Duration next = forever;
  for (const Waiter* waiter : waiters_) next = std::min(next, waiter->deadline);
  if (next == forever) std::terminate();  // a deadlock
  for (const Pause& pause : pauses) {
    if (next > pause.start) next = std::max(next, pause.end);
  }
  now_ = next;
  for (Waiter* waiter : waiters_) {
    if (waiter->deadline <= next) wake(*waiter);
  }
}

}  // namespace pcie_bandwidth::runner
