#include "runtimes/opencl/allocation.hpp"

#include <algorithm>

#include "runtimes/opencl/device_pattern.hpp"

namespace pcie_bandwidth::opencl {
namespace {

using Owned = std::unique_ptr<HostBuffer>;

Owned wrap(Channel& channel, std::unique_ptr<Pages> pages, Bytes size) {
  const cl::Buffer buffer = channel.context().make_host_buffer(size, pages->bytes().data());
  return std::make_unique<HostBuffer>(std::move(pages), size, buffer, channel.queue());
}

Owned filled(Owned host, const HostWork& work) {
  host->holds = Pattern::fresh();
  work.fill(host->bytes(), *host->holds);
  return host;
}

Owned in_driver_memory(Channel& channel, const HostWork& work, const cl::Buffer& buffer,
                       Bytes size) {
  return filled(std::make_unique<HostBuffer>(nullptr, size, buffer, channel.queue()), work);
}

Owned in_own_pages(Channel& channel, const HostWork& work, const HostMemory& kind, Bytes size) {
  // Huge pages pin sooner. Pageable memory stands for a program's own, so it gets what malloc
  // gives.
  const bool pinned = kind.memory == Memory::pinned;
  auto pages = work.numa().allocate(size, kind.node, pinned ? PageSize::huge : PageSize::ordinary);
  const Pattern pattern = Pattern::fresh();
  work.fill(pages->bytes().first(size.count()), pattern, [&] { channel.queue(); });
  Owned host;
  try {
    host = pinned ? wrap(channel, std::move(pages), size)
                  : std::make_unique<HostBuffer>(std::move(pages), size);
    host->bytes();  // some runtimes only refuse at the first map
  } catch (const cl::Error& error) {
    if (!kind.pinning) return nullptr;
    throw DeviceError(ProblemKind::unsupported,
                      "the runtime will not pin our own pages: " + describe(error));
  }
  host->holds = pattern;
  return host;
}

// NVIDIA's runtime moves every standard kind of buffer to the card when a kernel uses it.
cl::Buffer nvidia_host_buffer(Context& context, Bytes size) {
  using Create = cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
  constexpr cl_bitfield location_host = 1;
  const cl::Platform platform(context.device().getInfo<CL_DEVICE_PLATFORM>());
  const auto create = reinterpret_cast<Create>(
      clGetExtensionFunctionAddressForPlatform(platform(), "clCreateBufferNV"));
  if (create == nullptr) throw DeviceError(ProblemKind::unsupported, "clCreateBufferNV is missing");
  cl_int status = CL_SUCCESS;
  cl_mem buffer =
      create(context.get()(), CL_MEM_READ_WRITE, location_host, size.count(), nullptr, &status);
  if (status != CL_SUCCESS) throw cl::Error(status, "clCreateBufferNV");
  return cl::Buffer(buffer);
}

// No query tells where a buffer is. But if a kernel's writes show in our pages before anyone has
// asked for them, the kernel is working on those pages.
Owned proven_in_place(Channel& channel, const HostWork& work, const HostMemory& kind, Bytes size) {
  auto pages = work.numa().allocate(size, kind.node, PageSize::huge);
  const auto memory = pages->bytes().first(size.count());
  work.overwrite(memory, 0);
  Owned host = wrap(channel, std::move(pages), size);
  const Pattern probe = Pattern::fresh();
  const Bytes probed = std::min(size, 64_KiB);
  DevicePattern(channel.context(), channel.queue()).fill(host->for_kernels(), probed, probe);
  channel.queue().finish();
  if (probe.check(memory.first(probed.count()), 0_B)) {
    throw DeviceError(ProblemKind::unsupported,
                      "this runtime moves a host buffer to the card when a kernel uses it");
  }
  return filled(std::move(host), work);
}

}  // namespace

Owned allocate_for_copies(Channel& channel, const HostWork& work, const HostMemory& kind,
                          Bytes size) {
  size = in_whole_pages(size);
  if (kind.memory == Memory::pageable || kind.pinning != Pinning::driver) {
    if (Owned host = in_own_pages(channel, work, kind, size)) return host;
  }
  return in_driver_memory(channel, work, channel.context().make_host_buffer(size, nullptr), size);
}

Owned allocate_for_kernels(Channel& channel, const HostWork& work, const HostMemory& kind,
                           Bytes size) {
  size = in_whole_pages(size);
  Context& context = channel.context();
  const Extensions extensions(context.device());
  if (extensions.has("cl_nv_create_buffer")) {
    return in_driver_memory(channel, work, nvidia_host_buffer(context, size), size);
  }
  if (extensions.has("cl_intel_mem_force_host_memory")) {
    return in_driver_memory(channel, work, context.make_host_buffer(size, nullptr), size);
  }
  try {
    return proven_in_place(channel, work, kind, size);
  } catch (const cl::Error& error) {
    if (error.err() != CL_INVALID_HOST_PTR && error.err() != CL_INVALID_VALUE) throw;
    throw DeviceError(ProblemKind::unsupported,
                      "the runtime will not use our own pages: " + describe(error));
  }
}

}  // namespace pcie_bandwidth::opencl
