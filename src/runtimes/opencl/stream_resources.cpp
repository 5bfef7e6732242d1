#include "runtimes/opencl/stream_resources.hpp"

namespace pcie_bandwidth::opencl {

HostBuffer& StreamResources::host_buffer(Purpose purpose, const HostMemory& kind, Bytes size,
                                         const HostWork& work) {
  HostMemory key = kind;
  if (purpose == Purpose::read_back) key.pinning.reset();  // it is not timed, so either will do
  auto& buffer = host_buffers_[{purpose, key}];
  if (!buffer || buffer->size() < size) {
    buffer.reset();
    const auto allocate = purpose == Purpose::kernels ? allocate_for_kernels : allocate_for_copies;
    buffer = allocate(*this, work, kind, size);
  }
  return *buffer;
}

const cl::Buffer& StreamResources::device_buffer(Bytes size) {
  if (device_buffer_() == nullptr || device_size_ < size) {
    device_buffer_ = cl::Buffer();
    device_buffer_ = context().make_device_buffer(size);
    device_size_ = size;
  }
  return device_buffer_;
}

}  // namespace pcie_bandwidth::opencl
