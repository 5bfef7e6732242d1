#pragma once

#include <mutex>

#include "runtimes/opencl/queue.hpp"

namespace pcie_bandwidth::opencl {

// One GPU's context and kernels, each made when first needed. Both lanes may call at once.
class Context {
 public:
  explicit Context(cl::Device device) : device_(std::move(device)) {}

  const cl::Device& device() const { return device_; }
  const cl::Context& get();

  Queue make_queue() { return {get(), device_}; }
  cl::Buffer make_device_buffer(Bytes size);
  // Over `pages`, or in memory that the driver allocates if that is null.
  cl::Buffer make_host_buffer(Bytes size, std::byte* pages);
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

}  // namespace pcie_bandwidth::opencl
