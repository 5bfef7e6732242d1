#include "workloads/thread_pool.hpp"

#include <utility>

namespace pcie_bandwidth::workloads {

ThreadPool::ThreadPool(const Numa& numa, const std::vector<CoreId>& cores, unsigned members) {
  for (unsigned member = 0; member < members; ++member) {
    threads_.emplace_back([this, &numa, cores, member](const std::stop_token& dismissed) {
      numa.bind_thread(cores);  // if refused, it stays on the worker's core, which is only slower
      serve(dismissed, member);
    });
  }
}

void ThreadPool::run(const Job& job, const std::function<void()>& meanwhile) {
  std::unique_lock lock(mutex_);
  job_ = &job;
  ++round_;
  working_ = threads_.size();
  lock.unlock();
  changed_.notify_all();
  if (meanwhile) attempt(meanwhile);
  lock.lock();
  changed_.wait(lock, [this] { return working_ == 0; });
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void ThreadPool::serve(const std::stop_token& dismissed, unsigned member) {
  unsigned rounds_done = 0;
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, dismissed, [&] { return round_ != rounds_done; })) {
    rounds_done = round_;
    lock.unlock();
    attempt([&] { (*job_)(member); });
    lock.lock();
    if (--working_ == 0) changed_.notify_all();
  }
}

void ThreadPool::attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (...) {
    const std::lock_guard lock(mutex_);
    if (!error_) error_ = std::current_exception();
  }
}

}  // namespace pcie_bandwidth::workloads
