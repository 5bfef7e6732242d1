// Pinned memory, and buffers that kernels reach in host memory.

#include "host_memory.hpp"

#include <string_view>

#include "dispatch.hpp"
#include "ledger.hpp"

namespace layer {
namespace {

constexpr cl_bitfield nv_location_host = 1;

struct Buffer {
  cl_mem_flags flags = 0;
  std::size_t size = 0;
  bool on_host = false;
  char* abandoned_pages = nullptr;  // the caller's, where the buffer was moved to the card
};

struct Mapping {
  const char* end = nullptr;
  std::string pinning;
};

struct Mappings {
  std::mutex mutex;
  std::map<const void*, Mapping, std::greater<>> by_start;
};

Facts<Buffer>& buffers() { return lasting<Facts<Buffer>>(); }

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* pages,
                     cl_int* error) {
  const Device& device = config().devices.at(owner_of(context));
  const bool own = (flags & CL_MEM_USE_HOST_PTR) != 0;
  if (own && device.refuses_own_pages) {
    if (error) *error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return nullptr;
  }
  const bool moved = own && device.moves_host_buffers;
  const cl_mem_flags real_flags =
      moved ? (flags ^ CL_MEM_USE_HOST_PTR) | CL_MEM_COPY_HOST_PTR : flags;
  cl_mem buffer = runtime.clCreateBuffer(context, real_flags, size, pages, error);
  buffers().set(buffer, {.flags = flags,
                         .size = size,
                         .on_host = own && !moved,
                         .abandoned_pages = moved ? static_cast<char*>(pages) : nullptr});
  return buffer;
}

cl_mem create_buffer_nv(cl_context context, cl_mem_flags flags, cl_bitfield nv_flags, size_t size,
                        void* pages, cl_int* error) {
  cl_mem buffer = runtime.clCreateBuffer(context, flags, size, pages, error);
  if (!buffer) return nullptr;
  buffers().set(buffer, {.flags = flags, .size = size, .on_host = nv_flags == nv_location_host});
  owners().set(buffer, owner_of(context));
  record("call clCreateBufferNV");
  record("live buffer");
  return buffer;
}

void* get_extension(cl_platform_id /*platform*/, const char* name) {
  const std::string_view wanted = name;
  if (wanted == "clEnqueueCopyBufferP2PAMD") return reinterpret_cast<void*>(copy_to_peer);
  return wanted == "clCreateBufferNV" ? reinterpret_cast<void*>(create_buffer_nv) : nullptr;
}

void* map_buffer(cl_command_queue queue, cl_mem handle, cl_bool blocking, cl_map_flags flags,
                 size_t offset, size_t size, cl_uint wait_count, const cl_event* wait_list,
                 cl_event* event, cl_int* error) {
  const Buffer buffer = buffers().of(handle).value();
  void* start = nullptr;
  if (buffer.abandoned_pages) {
    start = buffer.abandoned_pages + offset;
    const cl_int status = runtime.clEnqueueReadBuffer(queue, handle, blocking, offset, size, start,
                                                      wait_count, wait_list, event);
    if (error) *error = status;
  } else {
    start = runtime.clEnqueueMapBuffer(queue, handle, blocking, flags, offset, size, wait_count,
                                       wait_list, event, error);
  }
  if (start && (buffer.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)) != 0) {
    auto& mappings = lasting<Mappings>();
    const std::scoped_lock lock(mappings.mutex);
    mappings.by_start[start] = {.end = static_cast<char*>(start) + size,
                                .pinning = buffer.flags & CL_MEM_USE_HOST_PTR ? "own" : "driver"};
  }
  return start;
}

cl_int unmap(cl_command_queue queue, cl_mem handle, void* start, cl_uint wait_count,
             const cl_event* wait_list, cl_event* event) {
  {
    auto& mappings = lasting<Mappings>();
    const std::scoped_lock lock(mappings.mutex);
    mappings.by_start.erase(start);
  }
  const Buffer buffer = buffers().of(handle).value();
  if (buffer.abandoned_pages) {
    return runtime.clEnqueueWriteBuffer(queue, handle, CL_TRUE, 0, buffer.size,
                                        buffer.abandoned_pages, wait_count, wait_list, event);
  }
  return runtime.clEnqueueUnmapMemObject(queue, handle, start, wait_count, wait_list, event);
}

}  // namespace

std::string pinning_at(const void* address) {
  auto& mappings = lasting<Mappings>();
  const std::scoped_lock lock(mappings.mutex);
  const auto below = mappings.by_start.lower_bound(address);
  const bool inside = below != mappings.by_start.end() && address < below->second.end;
  return inside ? below->second.pinning : "pageable";
}

bool stays_on_host(cl_mem buffer) { return buffers().of(buffer).value_or(Buffer{}).on_host; }

void play_host_memory(cl_icd_dispatch& table) {
  table.clCreateBuffer = create_buffer;
  table.clGetExtensionFunctionAddressForPlatform = get_extension;
  table.clEnqueueMapBuffer = map_buffer;
  table.clEnqueueUnmapMemObject = unmap;
}

}  // namespace layer
