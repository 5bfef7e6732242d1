#include "runtimes/opencl/host_buffer.hpp"

#include <utility>

namespace pcie_bandwidth::opencl {

HostBuffer::~HostBuffer() {
  if (mapped_ != nullptr)
    clEnqueueUnmapMemObject(queue_(), buffer_(), mapped_, 0, nullptr, nullptr);
  queue_.drain();
}

std::span<std::byte> HostBuffer::bytes() {
  if (buffer_() == nullptr) return pages_->bytes().first(size_.count());
  if (mapped_ == nullptr) {
    mapped_ = static_cast<std::byte*>(
        queue_.enqueueMapBuffer(buffer_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size_.count()));
  }
  return {mapped_, size_.count()};
}

const cl::Buffer& HostBuffer::for_kernels() {
  if (mapped_ != nullptr) {
    queue_.enqueueUnmapMemObject(buffer_, std::exchange(mapped_, nullptr));
    queue_.finish();
  }
  return buffer_;
}

HostFacts HostBuffer::facts(const Numa& numa) {
  if (buffer_() == nullptr) return {.node = numa.locate(bytes())};
  if (!facts_) facts_ = {pages_ ? Pinning::own : Pinning::driver, numa.locate(bytes())};
  return *facts_;
}

}  // namespace pcie_bandwidth::opencl
