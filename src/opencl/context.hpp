#pragma once

#include <mutex>
#include <span>

#include "api.hpp"

namespace pcie_bandwidth::opencl {

// One GPU's context and kernels, each made when first needed. Both lanes may call at once.
class Context {
 public:
  explicit Context(cl::Device device) : device_(std::move(device)) {}

  const cl::Device& device() const { return device_; }
  const cl::Context& get();

  // In order, and without profiling, which would add microseconds to every copy.
  cl::CommandQueue make_queue() { return {get(), device_}; }
  cl::Buffer make_device_buffer(Bytes size);
  cl::Kernel make_kernel(const char* name);

 private:
  cl::Device device_;
  std::mutex mutex_;
  cl::Context context_;
  cl::Program program_;
};

// Runtimes copy slowly to and from parts of a page, and kernels touch whole words.
constexpr Bytes in_whole_pages(Bytes size) { return 4_KiB * ((size + 4_KiB - 1_B) / 4_KiB); }

template <typename... Arguments>
void set_arguments(cl::Kernel& kernel, const Arguments&... arguments) {
  cl_uint position = 0;
  (kernel.setArg(position++, arguments), ...);
}

// Enqueues one of the driver's copies, without waiting for it.
void enqueue_copy(const cl::CommandQueue& queue, Direction direction, const cl::Buffer& device,
                  Bytes device_offset, std::span<std::byte> host, cl::Event* done = nullptr);

// The same, waiting for it.
void copy_now(const cl::CommandQueue& queue, Direction direction, const cl::Buffer& device,
              Bytes device_offset, std::span<std::byte> host);

// For destructors: memory must outlive the commands that use it, and a failed queue has none.
inline void drain(const cl::CommandQueue& queue) noexcept {
  if (queue() != nullptr) clFinish(queue());
}

}  // namespace pcie_bandwidth::opencl
