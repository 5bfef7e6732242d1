#pragma once

#include <map>
#include <memory>

#include "runtimes/opencl/allocation.hpp"

namespace pcie_bandwidth::opencl {

enum class Purpose { copies, kernels, read_back, staging };

// The queue and buffers that one thread's streams use on one GPU, kept from case to case.
class StreamResources : public Channel {
 public:
  using Channel::Channel;

  // Each is at least `size` large. Growing one ends the old one.
  HostBuffer& host_buffer(Purpose purpose, const HostMemory& kind, Bytes size,
                          const HostWork& work);
  const cl::Buffer& device_buffer(Bytes size);

 private:
  std::map<std::pair<Purpose, HostMemory>, std::unique_ptr<HostBuffer>> host_buffers_;
  cl::Buffer device_buffer_;
  Bytes device_size_;
};

}  // namespace pcie_bandwidth::opencl
