#pragma once

#include <mutex>
#include <vector>

#include "runtimes/opencl/api.hpp"

namespace pcie_bandwidth::opencl {

struct OpenClBuffer : Buffer {
  explicit OpenClBuffer(cl_mem made) : handle(made) {}
  Owned<cl_mem> handle;
};

inline cl_mem handle_of(const Buffer& buffer) {
  return static_cast<const OpenClBuffer&>(buffer).handle.get();
}

struct OpenClKernel : Kernel {
  OpenClKernel(cl_kernel made, cl_device_id on) : handle(made), device(on) {}
  void set_arguments(std::initializer_list<KernelArgument> arguments) override;
  std::size_t largest_group() const override;

  Owned<cl_kernel> handle;
  cl_device_id device;
};

// AMD's runtime has access on from the start, so this only holds clEnqueueCopyBufferP2PAMD.
struct AmdPeerAccess : PeerAccess {
  using CopyToPeer = cl_int (*)(cl_command_queue, cl_mem, cl_mem, std::size_t, std::size_t,
                                std::size_t, cl_uint, const cl_event*, cl_event*);
  explicit AmdPeerAccess(CopyToPeer function) : copy(function) {}
  CopyToPeer copy;
};

// In order, and without profiling, which would add microseconds to every copy.
class OpenClQueue final : public Queue {
 public:
  struct Quirks {
    // In Mesa 22's rusticl, clFinish waits only for commands that have not been flushed yet.
    bool finish_needs_marker = false;
    // In AMD's runtime, a command that fails marks only its own event, and every wait succeeds.
    bool failures_need_events = false;
  };

  OpenClQueue(cl_context context, cl_device_id device, Quirks quirks);

  cl_command_queue handle() const { return handle_.get(); }

  void copy(Direction direction, const Buffer& device, Copy part) override;
  void copy_now(Direction direction, const Buffer& device, Copy part) override;
  std::unique_ptr<Event> start_copy(Direction direction, const Buffer& device, Copy part) override;
  void copy_batch(Direction direction, const Buffer& device, std::span<const Copy> parts) override;
  void copy_to_peer(const PeerAccess& access, const Buffer& from, const Buffer& to, Bytes offset,
                    Bytes size) override;
  void fill(const Buffer& device, std::uint32_t word, Bytes size) override;
  void launch(const Kernel& kernel, Grid grid) override;

  void flush() override;
  void finish() override;
  std::unique_ptr<Event> mark() override;
  void drain() noexcept override;

 private:
  void enqueue_copy(Direction direction, const Buffer& device, Copy part, cl_bool blocking,
                    cl_event* done) const;
  template <typename Enqueue>
  void watch(const Enqueue& enqueue);
  std::vector<Owned<cl_event>> take_watched();

  Owned<cl_command_queue> handle_;
  Quirks quirks_;
  std::mutex mutex_;
  std::vector<Owned<cl_event>> watched_;  // commands since the last wait
};

}  // namespace pcie_bandwidth::opencl
