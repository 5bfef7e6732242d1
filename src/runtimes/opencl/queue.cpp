#include "runtimes/opencl/queue.hpp"

namespace pcie_bandwidth::opencl {

Queue::Queue(const cl::Context& context, const cl::Device& device)
    : cl::CommandQueue(context, device),
      finish_needs_marker_(
          cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>() ==
          "rusticl") {}

void Queue::finish() const {
  if (finish_needs_marker_) enqueueMarkerWithWaitList();
  cl::CommandQueue::finish();
}

void Queue::drain() const noexcept {
  if (get() == nullptr) return;
  if (finish_needs_marker_) clEnqueueMarkerWithWaitList(get(), 0, nullptr, nullptr);
  clFinish(get());
}

void Queue::copy(Direction direction, const cl::Buffer& device, Bytes device_offset,
                 std::span<std::byte> host, cl_bool blocking, cl::Event* done) const {
  const std::size_t offset = device_offset.count();
  if (direction == Direction::h2d) {
    enqueueWriteBuffer(device, blocking, offset, host.size(), host.data(), nullptr, done);
  } else {
    enqueueReadBuffer(device, blocking, offset, host.size(), host.data(), nullptr, done);
  }
}

}  // namespace pcie_bandwidth::opencl
