// Copies and copying kernels: their time on the link, and damage to their data.

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <span>

#include "dispatch.hpp"
#include "host_memory.hpp"
#include "ledger.hpp"
#include "script.hpp"
#include "traffic.hpp"

namespace layer {
namespace {

constexpr unsigned char flipped_bit = 0x10;
constexpr std::size_t flipped_byte = 1234;  // within the transfer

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
  bool cached = false;         // it writes where the queue's last transfer to the host did
};

// copy_bytes(destination, source, count)
struct KernelArguments {
  std::array<cl_mem, 2> buffers{};
  cl_ulong count = 0;
};

Facts<Mark>& event_marks() { return lasting<Facts<Mark>>(); }
Facts<const void*>& last_targets() { return lasting<Facts<const void*>>(); }
Facts<KernelArguments>& kernel_arguments() { return lasting<Facts<KernelArguments>>(); }

cl_int finish(cl_command_queue queue) {
  return await(end_of(queue), [&] { return runtime.clFinish(queue); });
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
  for (cl_event event : std::span(events, count)) {
    const cl_int status = await(event_marks().of(event).value_or(Mark{}),
                                [&] { return runtime.clWaitForEvents(1, &event); });
    if (status != CL_SUCCESS) return status;
  }
  return CL_SUCCESS;
}

const Fault* note_large_transfer(const Transfer& transfer, DeviceIndex device) {
  const std::string number = std::to_string(device);
  record("bytes " + number + ' ' + std::string(transfer.direction) + ' ' + transfer.method,
         static_cast<std::int64_t>(transfer.size));
  record("core " + number + ' ' + std::to_string(sched_getcpu()));
  note_load(device);
  return fault_for(transfer.direction, device);
}

// In bytes at the link's full rate.
double cost_of(const Transfer& transfer, DeviceIndex index) {
  const Device& device = config().devices.at(index);
  double speed = current_speed(index);
  for (const std::string& cause : {transfer.method, "core " + std::to_string(sched_getcpu()),
                                   std::string(transfer.cached ? "cached" : "uncached")}) {
    if (device.speeds.contains(cause)) speed *= device.speeds.at(cause);
  }
  return static_cast<double>(transfer.size) / speed + device.overhead;
}

cl_int enqueue_with_faults(const Transfer& transfer, DeviceIndex device) {
  const Fault* fault = note_large_transfer(transfer, device);
  if (!fault) return transfer.enqueue();
  if (fault->action == "drop") {
    const auto wait_count = static_cast<cl_uint>(transfer.wait_list.size());
    return runtime.clEnqueueMarkerWithWaitList(transfer.queue, wait_count,
                                               transfer.wait_list.data(), transfer.event);
  }
  if (const cl_int status = transfer.enqueue(); status != CL_SUCCESS) return status;
  runtime.clFinish(transfer.queue);
  transfer.flip();
  return CL_SUCCESS;
}

cl_int carry(const Transfer& transfer) {
  const DeviceIndex device = owner_of(transfer.queue);
  const Load load{.route = {.device = device, .direction = transfer.direction},
                  .bytes = cost_of(transfer, device),
                  .large = transfer.size >= large_transfer};
  const cl_int status = submit(transfer.queue, load, [&] {
    return load.large ? enqueue_with_faults(transfer, device) : transfer.enqueue();
  });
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

// Real links are slower on memory that is unaligned, and faster on pages that were never touched.
void inspect_source(const void* start, std::size_t size) {
  const auto page = static_cast<std::size_t>(getpagesize());
  if (size < 16 * page) return;
  char* last_page = const_cast<char*>(static_cast<const char*>(start)) + (size / page - 1) * page;
  unsigned char resident = 0;
  if (mincore(last_page, 1, &resident) != 0) {
    record("source unaligned");
  } else if ((resident & 1U) == 0) {
    record("source untouched");
  }
}

cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                    size_t size, const void* source, cl_uint wait_count, const cl_event* wait_list,
                    cl_event* event) {
  inspect_source(source, size);
  const auto enqueue = [&] {
    return runtime.clEnqueueWriteBuffer(queue, buffer, CL_FALSE, offset, size, source, wait_count,
                                        wait_list, event);
  };
  const auto flip = [&] { flip_in_buffer(queue, buffer, offset + flipped_byte); };
  return carry({queue, "h2d", pinning_at(source), size, blocking == CL_TRUE,
                std::span(wait_list, wait_count), event, enqueue, flip});
}

cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                   size_t size, void* target, cl_uint wait_count, const cl_event* wait_list,
                   cl_event* event) {
  const auto enqueue = [&] {
    return runtime.clEnqueueReadBuffer(queue, buffer, CL_FALSE, offset, size, target, wait_count,
                                       wait_list, event);
  };
  const auto flip = [&] { static_cast<unsigned char*>(target)[flipped_byte] ^= flipped_bit; };
  const bool cached = last_targets().of(queue) == target;
  last_targets().set(queue, target);
  return carry({queue, "d2h", pinning_at(target), size, blocking == CL_TRUE,
                std::span(wait_list, wait_count), event, enqueue, flip, cached});
}

cl_int set_kernel_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  KernelArguments arguments = kernel_arguments().of(kernel).value_or(KernelArguments{});
  if (value && size == sizeof(cl_ulong)) {
    if (index < 2) std::memcpy(&arguments.buffers.at(index), value, size);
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
  return carry({queue, to_host ? "d2h" : "h2d", "kernel", arguments.count, false,
                std::span(wait_list, wait_count), event, enqueue, flip});
}

}  // namespace

void play_transfers(cl_icd_dispatch& table) {
  table.clFinish = finish;
  table.clWaitForEvents = wait_for_events;
  table.clEnqueueWriteBuffer = write_buffer;
  table.clEnqueueReadBuffer = read_buffer;
  table.clSetKernelArg = set_kernel_argument;
  table.clEnqueueNDRangeKernel = run_kernel;
}

}  // namespace layer
