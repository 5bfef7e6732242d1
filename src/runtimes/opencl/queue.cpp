#include "runtimes/opencl/queue.hpp"

#include <utility>

namespace pcie_bandwidth::opencl {
namespace {

// Throws if the command has failed.
bool has_ended(cl_event event) {
  const auto status = OPENCL(clGetEventInfo).get<cl_int>(event, CL_EVENT_COMMAND_EXECUTION_STATUS);
  if (status < 0) fail("a queued command", status);
  return status == CL_COMPLETE;
}

class OpenClEvent : public Event {
 public:
  explicit OpenClEvent(cl_event made) : handle_(made) {}

  bool done() override { return has_ended(handle_.get()); }
  void wait() override {
    cl_event event = handle_.get();
    OPENCL(clWaitForEvents)(1U, &event);
  }

 private:
  Owned<cl_event> handle_;
};

}  // namespace

void OpenClKernel::set_arguments(std::initializer_list<KernelArgument> arguments) {
  cl_uint position = 0;
  const auto set = [&]<typename Value>(Value value) {
    if constexpr (std::is_pointer_v<Value>) {
      cl_mem memory = handle_of(*value);
      OPENCL(clSetKernelArg)(handle.get(), position++, sizeof(cl_mem), &memory);
    } else {
      OPENCL(clSetKernelArg)(handle.get(), position++, sizeof value, &value);
    }
  };
  for (const KernelArgument& argument : arguments) std::visit(set, argument);
}

std::size_t OpenClKernel::largest_group() const {
  return OPENCL(clGetKernelWorkGroupInfo)
      .get<std::size_t>(handle.get(), device, CL_KERNEL_WORK_GROUP_SIZE);
}

OpenClQueue::OpenClQueue(cl_context context, cl_device_id device, Quirks quirks)
    : handle_(OPENCL(clCreateCommandQueue).make(context, device, 0U)), quirks_(quirks) {}

// Other runtimes get no event to fill in, since making one slows small copies down.
template <typename Enqueue>
void OpenClQueue::watch(const Enqueue& enqueue) {
  cl_event event = nullptr;
  enqueue(quirks_.failures_need_events ? &event : nullptr);
  if (event == nullptr) return;
  const std::lock_guard lock(mutex_);
  watched_.emplace_back(event);
}

std::vector<Owned<cl_event>> OpenClQueue::take_watched() {
  const std::lock_guard lock(mutex_);
  return std::exchange(watched_, {});
}

void OpenClQueue::enqueue_copy(Direction direction, const Buffer& device, Copy part,
                               cl_bool blocking, cl_event* done) const {
  const auto enqueue = [&](auto function) {
    function(handle(), handle_of(device), blocking, part.offset.count(), part.host.size(),
             part.host.data(), 0U, nullptr, done);
  };
  if (direction == Direction::h2d) {
    enqueue(OPENCL(clEnqueueWriteBuffer));
  } else {
    enqueue(OPENCL(clEnqueueReadBuffer));
  }
}

void OpenClQueue::copy(Direction direction, const Buffer& device, Copy part) {
  watch([&](cl_event* done) { enqueue_copy(direction, device, part, CL_FALSE, done); });
}

void OpenClQueue::copy_now(Direction direction, const Buffer& device, Copy part) {
  watch([&](cl_event* done) { enqueue_copy(direction, device, part, CL_TRUE, done); });
  if (!quirks_.failures_need_events) return;
  for (const auto& event : take_watched()) has_ended(event.get());
}

std::unique_ptr<Event> OpenClQueue::start_copy(Direction direction, const Buffer& device,
                                               Copy part) {
  cl_event done = nullptr;
  enqueue_copy(direction, device, part, CL_FALSE, &done);
  auto event = std::make_unique<OpenClEvent>(done);
  flush();
  return event;
}

void OpenClQueue::copy_batch(Direction /*direction*/, const Buffer& /*device*/,
                             std::span<const Copy> /*parts*/) {
  throw DeviceError(ProblemKind::unsupported, "OpenCL has no batched copies");
}

void OpenClQueue::copy_to_peer(const PeerAccess& access, const Buffer& from, const Buffer& to,
                               Bytes offset, Bytes size) {
  const auto push = static_cast<const AmdPeerAccess&>(access).copy;
  watch([&](cl_event* done) {
    check("clEnqueueCopyBufferP2PAMD",
          push(handle(), handle_of(from), handle_of(to), offset.count(), offset.count(),
               size.count(), 0, nullptr, done));
  });
}

void OpenClQueue::fill(const Buffer& device, std::uint32_t word, Bytes size) {
  const auto enqueue = OPENCL(clEnqueueFillBuffer);
  watch([&](cl_event* done) {
    enqueue(handle(), handle_of(device), &word, sizeof word, 0U, size.count(), 0U, nullptr, done);
  });
}

void OpenClQueue::launch(const Kernel& kernel, Grid grid) {
  const auto enqueue = OPENCL(clEnqueueNDRangeKernel);
  watch([&](cl_event* done) {
    enqueue(handle(), static_cast<const OpenClKernel&>(kernel).handle.get(), 1U, nullptr,
            &grid.items, grid.group ? &*grid.group : nullptr, 0U, nullptr, done);
  });
}

void OpenClQueue::flush() { OPENCL(clFlush)(handle()); }

void OpenClQueue::finish() {
  const auto commands = take_watched();
  if (quirks_.finish_needs_marker) {
    OPENCL(clEnqueueMarkerWithWaitList)(handle(), 0U, nullptr, nullptr);
  }
  OPENCL(clFinish)(handle());
  for (const auto& event : commands) has_ended(event.get());
}

std::unique_ptr<Event> OpenClQueue::mark() {
  cl_event marker = nullptr;
  OPENCL(clEnqueueMarkerWithWaitList)(handle(), 0U, nullptr, &marker);
  auto event = std::make_unique<OpenClEvent>(marker);
  flush();
  return event;
}

// It leaves the watched commands to `finish`, since they may be another thread's.
void OpenClQueue::drain() noexcept {
  if (quirks_.finish_needs_marker) {
    OPENCL(clEnqueueMarkerWithWaitList).unchecked(handle(), 0U, nullptr, nullptr);
  }
  OPENCL(clFinish).unchecked(handle());
}

}  // namespace pcie_bandwidth::opencl
