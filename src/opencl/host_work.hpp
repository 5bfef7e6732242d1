#pragma once

#include <functional>
#include <span>

#include "pcie_bandwidth/opencl/pattern.hpp"
#include "pcie_bandwidth/ports/gpu_runtime.hpp"
#include "pcie_bandwidth/ports/numa.hpp"

namespace pcie_bandwidth::opencl {

// The untimed work of one stream on host memory. One core fills or checks a tenth of what a fast
// link moves, so several share it.
class HostWork {
 public:
  static constexpr Bytes slice_size = 2_MiB;  // one huge page
  static constexpr unsigned most_threads = 8;

  // Returns the bytes that arrived at `offset`. `thread` is below `threads_for(size)`.
  using Fetch =
      std::function<std::span<const std::byte>(unsigned thread, Bytes offset, Bytes size)>;

  HostWork(const Numa& numa, std::vector<CoreId> cores, Heartbeat heartbeat)
      : numa_(&numa), cores_(std::move(cores)), heartbeat_(std::move(heartbeat)) {}

  const Numa& numa() const { return *numa_; }
  unsigned threads_for(Bytes size) const;

  void fill(std::span<std::byte> memory, const Pattern& pattern,
            const std::function<void()>& meanwhile = {}) const;
  void overwrite(std::span<std::byte> memory, std::uint8_t value) const;
  std::optional<Corruption> check(Bytes size, const Pattern& pattern, const Fetch& fetch) const;

 private:
  using SliceWork = std::function<void(unsigned thread, Bytes offset, Bytes size)>;
  void for_each_slice(Bytes size, const SliceWork& work,
                      const std::function<void()>& meanwhile = {}) const;

  const Numa* numa_;
  std::vector<CoreId> cores_;
  Heartbeat heartbeat_;
};

template <typename Byte>
std::span<Byte> part_of(std::span<Byte> memory, Bytes offset, Bytes size) {
  return memory.subspan(offset.count(), size.count());
}

}  // namespace pcie_bandwidth::opencl
