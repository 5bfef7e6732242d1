#include "workloads/host_work.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>

namespace pcie_bandwidth::workloads {
namespace {

constexpr std::size_t most_helpers = 7;
// More page faults at once than this only slow down the driver that is starting meanwhile.
constexpr unsigned most_helpers_meanwhile = 3;
constexpr Bytes least_worth_sharing = 4_MiB;
// Threads that touched the same huge page first would wait for each other.
constexpr Bytes writing_slice = 2_MiB;
constexpr Bytes reading_slice = 256_KiB;

}  // namespace

void HostWork::for_each_slice(Bytes size, Bytes slice, const SliceWork& work,
                              const std::function<void()>& meanwhile) const {
  std::atomic<std::uint64_t> next_slice = 0;
  const auto take_slices = [&] {
    for (Bytes offset; (offset = slice * next_slice++) < size;) {
      work(offset, std::min(slice, size - offset));
      if (offset.count() % least_worth_sharing.count() == 0) heartbeat_();
    }
  };
  const auto own_part = [&] {
    if (meanwhile) meanwhile();
    take_slices();
  };
  if (size < least_worth_sharing || cores_.size() < 2) return own_part();
  if (!pool_) pool_.emplace(numa_, cores_, std::min(cores_.size() - 1, most_helpers));
  pool_->run(
      [&](unsigned helper) {
        if (!meanwhile || helper < most_helpers_meanwhile) take_slices();
      },
      own_part);
}

void HostWork::fill(std::span<std::byte> memory, const Pattern& pattern,
                    const std::function<void()>& meanwhile) const {
  for_each_slice(
      Bytes(memory.size()), writing_slice,
      [&](Bytes offset, Bytes size) { pattern.fill(part_of(memory, offset, size), offset); },
      meanwhile);
}

void HostWork::overwrite(std::span<std::byte> memory, std::uint8_t value) const {
  for_each_slice(Bytes(memory.size()), writing_slice, [&](Bytes offset, Bytes size) {
    std::memset(&memory[offset.count()], value, size.count());
  });
}

std::optional<Corruption> HostWork::check(std::span<const std::byte> part, Bytes offset,
                                          const Pattern& pattern) const {
  std::mutex mutex;
  std::optional<Corruption> first;
  for_each_slice(Bytes(part.size()), reading_slice, [&](Bytes at, Bytes size) {
    auto corruption = pattern.check(part_of(part, at, size), offset + at);
    if (!corruption) return;
    const std::lock_guard lock(mutex);
    if (!first || corruption->offset < first->offset) first = std::move(corruption);
  });
  return first;
}

}  // namespace pcie_bandwidth::workloads
