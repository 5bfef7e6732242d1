#pragma once

#include "runtimes/opencl/host_buffer.hpp"

namespace pcie_bandwidth::opencl {

// One thread's way to a GPU. The queue is made at first use, because making a context is slow
// enough to fill host memory meanwhile.
class Channel {
 public:
  explicit Channel(Context& context) : context_(&context) {}
  Context& context() const { return *context_; }
  const Queue& queue() {
    if (queue_() == nullptr) queue_ = context_->make_queue();
    return queue_;
  }

 private:
  Context* context_;
  Queue queue_;
};

// Memory for the driver's copies, aligned and filled with a pattern.
std::unique_ptr<HostBuffer> allocate_for_copies(Channel& channel, const HostWork& work,
                                                const HostMemory& kind, Bytes size);

// Memory that stays on the host while kernels use it, filled likewise. Throws an `unsupported`
// DeviceError where the runtime would move it to the card.
std::unique_ptr<HostBuffer> allocate_for_kernels(Channel& channel, const HostWork& work,
                                                 const HostMemory& kind, Bytes size);

}  // namespace pcie_bandwidth::opencl
