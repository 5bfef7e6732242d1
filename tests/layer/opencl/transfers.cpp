// Copies and copying kernels: their time on the link, and damage to their data.

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "carry.hpp"
#include "dispatch.hpp"
#include "host_memory.hpp"
#include "ledger.hpp"
#include "script.hpp"

namespace layer {
namespace {

struct Transfer {
  cl_command_queue queue = nullptr;
  std::string_view direction;
  std::string method;
  std::size_t size = 0;
  bool blocking = false;
  std::span<const cl_event> wait_list;
  cl_event* event = nullptr;
  RealCall enqueue;            // without blocking
  std::function<void()> flip;  // once it has finished
  const void* host = nullptr;
  DeviceIndex peer = no_device;
};

// copy_bytes(destination, source, count)
struct KernelArguments {
  std::array<cl_mem, 2> buffers{};
  cl_ulong count = 0;
};

Facts<Mark>& event_marks() { return lasting<Facts<Mark>>(); }
Facts<const Fault*>& failed_events() { return lasting<Facts<const Fault*>>(); }
Facts<KernelArguments>& kernel_arguments() { return lasting<Facts<KernelArguments>>(); }

cl_int finish(cl_command_queue queue) {
  return await(end_of(queue), [&] { return runtime.clFinish(queue); });
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
  for (cl_event event : std::span(events, count)) {
    const cl_int status = await(event_marks().of(event).value_or(Mark{}),
                                [&] { return runtime.clWaitForEvents(1, &event); });
    if (status != CL_SUCCESS) return status;
    if (failed_events().of(event)) return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  }
  return CL_SUCCESS;
}

cl_int get_event_info(cl_event event, cl_event_info name, size_t room, void* out, size_t* size) {
  const cl_int status = runtime.clGetEventInfo(event, name, room, out, size);
  const Fault* fault = failed_events().of(event).value_or(nullptr);
  if (status == CL_SUCCESS && out && fault && name == CL_EVENT_COMMAND_EXECUTION_STATUS) {
    std::memcpy(out, &fault->error, sizeof fault->error);
  }
  return status;
}

cl_int enqueue_with_fault(const Transfer& transfer, const Fault* fault) {
  if (!fault) return transfer.enqueue();
  if (fault->action == "flip") {
    if (const cl_int status = transfer.enqueue(); status != CL_SUCCESS) return status;
    runtime.clFinish(transfer.queue);
    transfer.flip();
    return CL_SUCCESS;
  }
  const auto wait_count = static_cast<cl_uint>(transfer.wait_list.size());
  const cl_int status = runtime.clEnqueueMarkerWithWaitList(
      transfer.queue, wait_count, transfer.wait_list.data(), transfer.event);
  // As in AMD's runtime, only the copy's own event tells that it failed.
  if (status == CL_SUCCESS && fault->action == "failcopy" && transfer.event) {
    runtime.clRetainEvent(*transfer.event);  // so that no later event has its address
    failed_events().set(*transfer.event, fault);
  }
  return status;
}

cl_int enqueue_transfer(const Transfer& transfer) {
  const Crossing crossing{.queue = transfer.queue,
                          .route = {owner_of(transfer.queue), transfer.direction, transfer.peer},
                          .method = transfer.method,
                          .size = transfer.size,
                          .host = transfer.host};
  const cl_int status =
      carry(crossing, [&](const Fault* fault) { return enqueue_with_fault(transfer, fault); });
  if (status != CL_SUCCESS) return status;
  if (transfer.event) event_marks().set(*transfer.event, end_of(transfer.queue));
  return transfer.blocking ? finish(transfer.queue) : CL_SUCCESS;
}

void flip_in_buffer(cl_command_queue queue, cl_mem buffer, std::size_t offset) {
  unsigned char byte = 0;
  runtime.clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, 1, &byte, 0, nullptr, nullptr);
  byte ^= flipped_bit;
  runtime.clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, 1, &byte, 0, nullptr, nullptr);
}

cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                    size_t size, const void* source, cl_uint wait_count, const cl_event* wait_list,
                    cl_event* event) {
  const auto enqueue = [&] {
    return runtime.clEnqueueWriteBuffer(queue, buffer, CL_FALSE, offset, size, source, wait_count,
                                        wait_list, event);
  };
  const auto flip = [&] { flip_in_buffer(queue, buffer, offset + flipped_byte); };
  return enqueue_transfer({queue, "h2d", pinning_at(source), size, blocking == CL_TRUE,
                           std::span(wait_list, wait_count), event, enqueue, flip, source});
}

cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                   size_t size, void* target, cl_uint wait_count, const cl_event* wait_list,
                   cl_event* event) {
  const auto enqueue = [&] {
    return runtime.clEnqueueReadBuffer(queue, buffer, CL_FALSE, offset, size, target, wait_count,
                                       wait_list, event);
  };
  const auto flip = [&] { static_cast<unsigned char*>(target)[flipped_byte] ^= flipped_bit; };
  return enqueue_transfer({queue, "d2h", pinning_at(target), size, blocking == CL_TRUE,
                           std::span(wait_list, wait_count), event, enqueue, flip, target});
}

cl_int set_kernel_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  KernelArguments arguments = kernel_arguments().of(kernel).value_or(KernelArguments{});
  if (value && size == sizeof(cl_ulong)) {
    if (index < 2) std::memcpy(static_cast<void*>(&arguments.buffers.at(index)), value, size);
    if (index == 2) std::memcpy(&arguments.count, value, size);
  }
  kernel_arguments().set(kernel, arguments);
  return runtime.clSetKernelArg(kernel, index, size, value);
}

cl_int run_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                  const size_t* offset, const size_t* global, const size_t* local,
                  cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  std::array<char, 48> name{};
  runtime.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
  record("kernel " + std::string(name.data()));
  const auto enqueue = [&] {
    return runtime.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                          wait_count, wait_list, event);
  };
  if (std::string_view(name.data()) != "copy_bytes") return enqueue();

  const KernelArguments arguments = kernel_arguments().of(kernel).value();
  const bool to_host = stays_on_host(arguments.buffers[0]);
  if (!to_host && !stays_on_host(arguments.buffers[1])) return enqueue();
  const auto flip = [&] { flip_in_buffer(queue, arguments.buffers[0], flipped_byte); };
  return enqueue_transfer({queue, to_host ? "d2h" : "h2d", "kernel", arguments.count, false,
                           std::span(wait_list, wait_count), event, enqueue, flip});
}

// The real runtime cannot copy between contexts, so this uses a queue in the buffer's own.
void in_context_of(cl_mem buffer, const std::function<void(cl_command_queue)>& work) {
  cl_context context = nullptr;
  cl_device_id device = nullptr;
  runtime.clGetMemObjectInfo(buffer, CL_MEM_CONTEXT, sizeof(cl_context),
                             static_cast<void*>(&context), nullptr);
  runtime.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id),
                           static_cast<void*>(&device), nullptr);
  cl_command_queue queue = runtime.clCreateCommandQueue(context, device, 0, nullptr);
  work(queue);
  runtime.clReleaseCommandQueue(queue);
}

}  // namespace

// AMD's runtime stages a copy to a GPU that it does not list, or meets a null buffer. This refuses.
cl_int copy_to_peer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                    size_t to_offset, size_t size, cl_uint wait_count, const cl_event* wait_list,
                    cl_event* event) {
  const DeviceIndex device = owner_of(queue);
  if (const Fault* fault = enter_call("clEnqueueCopyBufferP2PAMD", device)) return fault->error;
  const auto& peers = config().devices.at(device).peers;
  if (owner_of(from) != device || std::ranges::count(peers, owner_of(to)) == 0) {
    return CL_INVALID_MEM_OBJECT;
  }
  const auto enqueue = [&] {
    std::vector<std::byte> bytes(size);
    runtime.clEnqueueReadBuffer(queue, from, CL_TRUE, from_offset, size, bytes.data(), wait_count,
                                wait_list, nullptr);
    in_context_of(to, [&](cl_command_queue own) {
      runtime.clEnqueueWriteBuffer(own, to, CL_TRUE, to_offset, size, bytes.data(), 0, nullptr,
                                   nullptr);
    });
    return runtime.clEnqueueMarkerWithWaitList(queue, 0, nullptr, event);
  };
  const auto flip = [&] {
    in_context_of(to,
                  [&](cl_command_queue own) { flip_in_buffer(own, to, to_offset + flipped_byte); });
  };
  const cl_int status =
      enqueue_transfer({queue, "p2p", "peer", size, false, std::span(wait_list, wait_count), event,
                        enqueue, flip, nullptr, owner_of(to)});
  if (status == CL_SUCCESS && event) {
    owners().set(*event, device);
    record("live event");
  }
  return status;
}

void play_transfers(cl_icd_dispatch& table) {
  table.clFinish = finish;
  table.clWaitForEvents = wait_for_events;
  table.clGetEventInfo = get_event_info;
  table.clEnqueueWriteBuffer = write_buffer;
  table.clEnqueueReadBuffer = read_buffer;
  table.clSetKernelArg = set_kernel_argument;
  table.clEnqueueNDRangeKernel = run_kernel;
}

}  // namespace layer
