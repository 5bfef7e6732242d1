#include "runtimes/opencl/context.hpp"

#include <array>

#include "kernel_source.hpp"

namespace pcie_bandwidth::opencl {

const cl::Context& Context::get() {
  const std::lock_guard lock(mutex_);
  if (context_() == nullptr) context_ = cl::Context(device_);
  return context_;
}

cl::Buffer Context::make_device_buffer(Bytes size) {
  // On a full card, AMD's runtime would quietly put the buffer in host memory.
  if (Extensions(device_).has("cl_amd_device_attribute_query")) {
    const auto free_kib =
        ask<std::array<std::size_t, 2>>(device_, CL_DEVICE_GLOBAL_FREE_MEMORY_AMD);
    if (free_kib && 1_KiB * free_kib->front() < size) {
      throw DeviceError(ProblemKind::out_of_memory,
                        "the card has only " + to_string(1_KiB * free_kib->front()) + " free");
    }
  }
  return {get(), CL_MEM_READ_WRITE, in_whole_pages(size).count()};
}

cl::Buffer Context::make_host_buffer(Bytes size, std::byte* pages) {
  cl_mem_flags flags = pages != nullptr ? CL_MEM_USE_HOST_PTR : CL_MEM_ALLOC_HOST_PTR;
  // Intel's runtime would otherwise keep a second copy on the card.
  if (Extensions(device_).has("cl_intel_mem_force_host_memory"))
    flags |= CL_MEM_FORCE_HOST_MEMORY_INTEL;
  return {get(), CL_MEM_READ_WRITE | flags, size.count(), pages};
}

cl::Kernel Context::make_kernel(const char* name) {
  const cl::Context& context = get();
  const std::lock_guard lock(mutex_);
  if (program_() == nullptr) {
    const cl::Program program(context, kernel_source);
    program.build(std::vector{device_});
    program_ = program;
  }
  return {program_, name};
}

}  // namespace pcie_bandwidth::opencl
