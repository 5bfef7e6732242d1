#include "workloads/buffer_pool.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pcie_bandwidth::workloads {

// Making a buffer is slow, so it happens outside the lock. If it throws, `reserved` gives up the
// empty entry.
Lease<HostBuffer> BufferPool::host(const Need& need, const HostMemory& kind,
                                   const std::function<std::unique_ptr<HostBuffer>()>& make) {
  // Reading back is not timed, so either pinning will do.
  const bool any = kind.memory == Memory::pageable || need.purpose == Purpose::read_back;
  const HostMemory like{kind.memory, any ? Pinning::own : kind.pinning.value_or(Pinning::own),
                        kind.node};
  const auto place =
      take({need.channel, need.purpose, like}, need, !any && kind.pinning == Pinning::own);
  Lease<Entry> reserved(&*place, [&](Entry*) { give_back(place); });
  if (!place->host) place->host = make();
  return {reserved.release()->host.get(), [this, place](HostBuffer*) { give_back(place); }};
}

Lease<DeviceBuffer> BufferPool::device(const Need& need,
                                       const std::function<std::unique_ptr<Buffer>()>& make) {
  const auto place = take({need.channel, need.purpose, std::nullopt}, need, false);
  Lease<DeviceBuffer> lease(&place->device, [this, place](DeviceBuffer*) { give_back(place); });
  if (!lease->memory) lease->memory = make();
  return lease;
}

Bytes BufferPool::host_memory_in_use() const {
  const std::lock_guard lock(mutex_);
  Bytes total;
  for (const Entry& entry : entries_) total += entry.in_use ? host_share(entry) : 0_B;
  return total;
}

BufferPool::Place BufferPool::take(const Key& key, const Need& need, bool only_own_pages) {
  const std::lock_guard lock(mutex_);
  const auto alike = [&](const Entry& entry) {
    return !entry.in_use && entry.key == key && (!only_own_pages || entry.host->pages);
  };
  // From the back: the latest is likeliest to hold what the stream wants.
  const auto found = std::find_if(entries_.rbegin(), entries_.rend(), [&](const Entry& entry) {
    return alike(entry) && entry.size >= need.size;
  });
  if (found != entries_.rend()) {
    found->in_use = true;
    return std::prev(found.base());
  }
  entries_.remove_if(alike);  // the new one replaces those that are too small
  Entry entry{.key = key, .size = need.size};
  if (need.host_budget && host_share(entry) > 0_B) make_room(need.size, *need.host_budget);
  return entries_.insert(entries_.end(), std::move(entry));
}

void BufferPool::make_room(Bytes size, Bytes budget) {
  Bytes needed = size;
  Bytes idle;
  for (const Entry& entry : entries_) (entry.in_use ? needed : idle) += host_share(entry);
  if (needed > budget) {
    throw DeviceError(ProblemKind::out_of_memory,
                      fmt::format("its buffers need {} of host memory, and only {} can be spared",
                                  to_string(needed), to_string(budget)));
  }
  for (auto place = entries_.begin(); needed + idle > budget;) {
    const Bytes freed = place->in_use ? 0_B : host_share(*place);
    idle = idle - freed;
    place = freed > 0_B ? entries_.erase(place) : std::next(place);
  }
}

void BufferPool::give_back(Place place) {
  const std::lock_guard lock(mutex_);
  place->in_use = false;
  if (place->host || place->device.memory) {
    entries_.splice(entries_.end(), entries_, place);
  } else {
    entries_.erase(place);
  }
}

}  // namespace pcie_bandwidth::workloads
