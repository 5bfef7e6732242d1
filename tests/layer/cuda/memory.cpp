// The card's memory, which is ours, and pinned memory.

#include <sys/mman.h>

#include <map>

#include "driver.hpp"
#include "ledger.hpp"

namespace layer::cuda {
namespace {

constexpr unsigned device_map = 2;  // in the flags of both ways to pin

struct Regions {
  std::mutex mutex;
  std::map<const std::byte*, Region, std::greater<>> by_start;
};

Status add_region(const std::byte* start, const Region& region) {
  auto& regions = lasting<Regions>();
  const std::scoped_lock lock(regions.mutex);
  const auto below = regions.by_start.upper_bound(region.end);
  if (below != regions.by_start.end() && below->second.end > start) return already_registered;
  regions.by_start[start] = region;
  record("live buffer");
  return success;
}

// Gives its size, or 0 if there is none.
std::size_t remove_region(const std::byte* start, std::string_view kind) {
  auto& regions = lasting<Regions>();
  const std::scoped_lock lock(regions.mutex);
  const auto found = regions.by_start.find(start);
  if (found == regions.by_start.end() || found->second.kind != kind) return 0;
  const auto size = static_cast<std::size_t>(found->second.end - start);
  regions.by_start.erase(found);
  record("live buffer", -1);
  return size;
}

Status allocate(std::byte** start, std::size_t size, Region region) {
  if (size == 0) return invalid_value;
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return out_of_memory;
  *start = static_cast<std::byte*>(pages);
  region.end = *start + size;
  return add_region(*start, region);
}

std::size_t release(std::byte* start, std::string_view kind) {
  const std::size_t size = remove_region(start, kind);
  if (size > 0) munmap(start, size);
  return size;
}

}  // namespace

Region region_of(const void* start, std::size_t size) {
  const auto* first = static_cast<const std::byte*>(start);
  auto& regions = lasting<Regions>();
  const std::scoped_lock lock(regions.mutex);
  const auto below = regions.by_start.lower_bound(first);
  const bool inside = below != regions.by_start.end() && first + size <= below->second.end;
  return inside ? below->second : Region{.kind = "pageable", .mapped = false};
}

extern "C" {

Status cuMemAlloc_v2(std::byte** start, std::size_t size) {
  return in_context(__func__, [&](Context& context) {
    if (context.allocated + size > context.card->memory) return out_of_memory;
    context.allocated += size;
    return allocate(start, size, {.kind = "card", .context = &context});
  });
}

Status cuMemFree_v2(std::byte* start) {
  return in_context(__func__, [&](Context& context) {
    const std::size_t size = release(start, "card");
    context.allocated -= size;
    return size > 0 ? success : invalid_value;
  });
}

Status cuMemHostAlloc(std::byte** start, std::size_t size, unsigned flags) {
  return in_context(__func__, [&](Context& context) {
    return allocate(start, size,
                    {.kind = "driver", .context = &context, .mapped = (flags & device_map) != 0});
  });
}

Status cuMemFreeHost(std::byte* start) {
  return in_context(
      __func__, [&](Context&) { return release(start, "driver") > 0 ? success : invalid_value; });
}

Status cuMemHostRegister_v2(std::byte* start, std::size_t size, unsigned flags) {
  return in_context(__func__, [&](Context& context) {
    if (size == 0) return invalid_value;
    if (config().devices.at(context.device()).refuses_own_pages) return not_supported;
    return add_region(start, {.end = start + size,
                              .kind = "own",
                              .context = &context,
                              .mapped = (flags & device_map) != 0});
  });
}

Status cuMemHostUnregister(std::byte* start) {
  return in_context(__func__, [&](Context&) {
    return remove_region(start, "own") > 0 ? success : not_registered;
  });
}

Status cuMemHostGetDevicePointer_v2(std::byte** on_card, std::byte* start, unsigned flags) {
  return in_context(__func__, [&](Context&) {
    *on_card = start;
    return flags == 0 && region_of(start, 1).mapped ? success : invalid_value;
  });
}
}

}  // namespace layer::cuda
