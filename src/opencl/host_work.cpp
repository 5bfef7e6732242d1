#include "host_work.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>

#include "crew.hpp"

namespace pcie_bandwidth::opencl {

unsigned HostWork::threads_for(Bytes size) const {
  const auto useful =
      std::min<std::uint64_t>({size / (slice_size * 2), cores_.size(), most_threads});
  return std::max(static_cast<unsigned>(useful), 1U);
}

void HostWork::for_each_slice(Bytes size, const SliceWork& work,
                              const std::function<void()>& meanwhile) const {
  std::atomic<std::uint64_t> next_slice = 0;
  const Crew::Job take_slices = [&](unsigned thread) {
    for (Bytes offset; (offset = slice_size * next_slice++) < size;) {
      work(thread, offset, std::min(slice_size, size - offset));
      heartbeat_();
    }
  };
  if (threads_for(size) == 1 && !meanwhile) {
    take_slices(0);
  } else {
    Crew(*numa_, cores_, threads_for(size)).run(take_slices, meanwhile);
  }
}

void HostWork::fill(std::span<std::byte> memory, const Pattern& pattern,
                    const std::function<void()>& meanwhile) const {
  for_each_slice(
      Bytes(memory.size()),
      [&](unsigned, Bytes offset, Bytes size) {
        pattern.fill(part_of(memory, offset, size), offset);
      },
      meanwhile);
}

void HostWork::overwrite(std::span<std::byte> memory, std::uint8_t value) const {
  for_each_slice(Bytes(memory.size()), [&](unsigned, Bytes offset, Bytes size) {
    std::memset(&memory[offset.count()], value, size.count());
  });
}

std::optional<Corruption> HostWork::check(Bytes size, const Pattern& pattern,
                                          const Fetch& fetch) const {
  std::mutex mutex;
  std::optional<Corruption> first;
  for_each_slice(size, [&](unsigned thread, Bytes offset, Bytes length) {
    auto corruption = pattern.check(fetch(thread, offset, length), offset);
    const std::lock_guard lock(mutex);
    if (corruption && (!first || corruption->offset < first->offset)) first = std::move(corruption);
  });
  return first;
}

}  // namespace pcie_bandwidth::opencl
