#pragma once

#include <memory>

#include "workloads/buffer_pool.hpp"
#include "workloads/channel.hpp"
#include "workloads/host_work.hpp"

namespace pcie_bandwidth::workloads {

// All that one stream works with. What it refers to belongs to the GPU, and outlives the stream.
struct StreamResources {
  StreamSpec spec;
  Device& device;
  Capabilities capabilities;
  Channel& channel;
  BufferPool& pool;
  std::unique_ptr<const HostWork> work;

  // Aligned, and with every page touched. Memory for kernels stays on the host while they use it,
  // or is refused with an `unsupported` DeviceError.
  Lease<HostBuffer> host_buffer(Purpose purpose, const HostMemory& kind, Bytes size) const;
  Lease<DeviceBuffer> device_buffer(Purpose purpose, Bytes size) const;
};

// The same for a stream from one GPU to another.
struct PeerResources {
  StreamResources source;
  StreamResources destination;
  Calling calling;
};

}  // namespace pcie_bandwidth::workloads
