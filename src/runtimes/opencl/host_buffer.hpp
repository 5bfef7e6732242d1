#pragma once

#include <memory>
#include <span>

#include "runtimes/opencl/context.hpp"
#include "runtimes/opencl/host_work.hpp"

namespace pcie_bandwidth::opencl {

// Host memory, pageable or held by an OpenCL buffer.
class HostBuffer {
 public:
  // Pageable.
  explicit HostBuffer(std::unique_ptr<Pages> pages, Bytes size)
      : pages_(std::move(pages)), size_(size) {}
  // Pinned: `buffer` wraps `pages`, or the driver's own memory if there are none.
  HostBuffer(std::unique_ptr<Pages> pages, Bytes size, cl::Buffer buffer, Queue queue)
      : pages_(std::move(pages)),
        size_(size),
        buffer_(std::move(buffer)),
        queue_(std::move(queue)) {}
  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;
  ~HostBuffer();

  Bytes size() const { return size_; }

  // For the CPU and for the driver's copies. Valid until `for_kernels`.
  std::span<std::byte> bytes();
  std::span<std::byte> first(Bytes size) { return bytes().first(size.count()); }
  const cl::Buffer& for_kernels();

  // Pinned pages cannot move, so the first answer is kept.
  HostFacts facts(const Numa& numa);

  std::optional<Pattern> holds;  // what all of it is known to hold

 private:
  std::unique_ptr<Pages> pages_;
  Bytes size_;
  cl::Buffer buffer_;
  Queue queue_;
  std::byte* mapped_ = nullptr;
  std::optional<HostFacts> facts_;
};

}  // namespace pcie_bandwidth::opencl
