#pragma once

#include <span>

#include "runtimes/opencl/api.hpp"

namespace pcie_bandwidth::opencl {

// In order, and without profiling, which would add microseconds to every copy.
class Queue : public cl::CommandQueue {
 public:
  Queue() = default;
  Queue(const cl::Context& context, const cl::Device& device);

  // One of the driver's copies, not waited for and waited for.
  void enqueue_copy(Direction direction, const cl::Buffer& device, Bytes device_offset,
                    std::span<std::byte> host, cl::Event* done = nullptr) const {
    copy(direction, device, device_offset, host, CL_FALSE, done);
  }
  void copy_now(Direction direction, const cl::Buffer& device, Bytes device_offset,
                std::span<std::byte> host) const {
    copy(direction, device, device_offset, host, CL_TRUE, nullptr);
  }

  void finish() const;
  // For destructors: memory must outlive the commands that use it, and a failed queue has none.
  void drain() const noexcept;

 private:
  void copy(Direction direction, const cl::Buffer& device, Bytes device_offset,
            std::span<std::byte> host, cl_bool blocking, cl::Event* done) const;

  // In Mesa 22's rusticl, clFinish waits only for commands that have not been flushed yet.
  bool finish_needs_marker_ = false;
};

}  // namespace pcie_bandwidth::opencl
