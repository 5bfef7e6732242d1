#pragma once

#include <array>

#include "workloads/pattern.hpp"
#include "workloads/stream_resources.hpp"

// Kernels write and check patterns, so that the data need not cross the link for it.
namespace pcie_bandwidth::workloads {

class DeviceFill {
 public:
  DeviceFill(Device& device, Queue& queue)
      : queue_(queue), kernel_(device.make_kernel(KernelName::fill_pattern)) {}

  void start(const Buffer& buffer, Bytes size, const Pattern& pattern);

 private:
  Queue& queue_;
  std::unique_ptr<Kernel> kernel_;
};

class DeviceCheck {
 public:
  struct Answer {
    std::optional<Bytes> wrong_word;  // the offset of the first
    // Set if the few bytes of the answer were themselves damaged on their way to the host.
    std::optional<Corruption> damaged;
  };

  DeviceCheck(const StreamResources& with, Queue& queue);

  // A check covers up to 16 GiB, from a whole number of words.
  void start(const Buffer& buffer, Bytes begin, Bytes end, const Pattern& pattern);
  Answer finish();

 private:
  using Words = std::array<std::uint32_t, 2>;  // as check_pattern describes them

  Words read_answer() const;
  void clear_answer() const;

  Queue& queue_;
  std::unique_ptr<Kernel> kernel_;
  Lease<DeviceBuffer> answer_;
  DrainAtEnd drain_{queue_};
  Bytes begin_;
  Bytes end_;
  std::uint32_t token_ = 0;
};

}  // namespace pcie_bandwidth::workloads
