// Copies and fills.

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "driver.hpp"

namespace layer::cuda {

struct BatchAttributes {
  int source_access_order;
  std::array<int, 4> location_hints;
  unsigned flags;
};

namespace {

bool is_on_card(const void* start, std::size_t size, const Context& context) {
  const Region region = region_of(start, size);
  return region.kind == "card" && region.context == &context;
}

Status copy_with_host(Context& context, Stream* stream, std::string_view direction, std::byte* to,
                      const std::byte* from, std::size_t size, bool own_call = true) {
  if (!stream || stream->context != &context) return invalid_handle;
  const bool to_card = direction == "h2d";
  const std::byte* host = to_card ? from : to;
  const Region region = region_of(host, size);
  if (region.kind == "card" || !is_on_card(to_card ? to : from, size, context))
    return invalid_value;
  const Crossing crossing{stream, {context.device(), direction}, region.kind, size, host, own_call};
  const Status status = queue_copy(*stream, crossing, to, from);
  if (status != success || region.kind != "pageable") return status;
  // The driver is done with pageable memory when it returns.
  return to_card ? stream->run_until(stream->commands_added()) : stream->finish();
}

Status copy_batch(Context& context, std::span<std::byte*> to, std::byte** from,
                  const std::size_t* sizes, std::span<const BatchAttributes> attributes,
                  const std::size_t* first_copies, Stream* stream) {
  if (!stream || to.empty() || attributes.empty() || first_copies[0] != 0) return invalid_value;
  const int order = attributes.front().source_access_order;
  if (order < 1 || order > 3) return invalid_value;
  for (std::size_t at = 0; at < to.size(); ++at) {
    const auto* direction = is_on_card(to[at], sizes[at], context) ? "h2d" : "d2h";
    const Status status =
        copy_with_host(context, stream, direction, to[at], from[at], sizes[at], at == 0);
    if (status != success) return status;
  }
  return success;
}

}  // namespace

Status queue_copy(Stream& stream, const Crossing& crossing, std::byte* to, const std::byte* from) {
  return carry(crossing, [&](const Fault* fault) {
    stream.add([=, size = crossing.size] {
      if (fault && fault->action == "failcopy") return fault->cuda_error;
      if (fault && fault->action == "drop") return success;
      std::memcpy(to, from, size);
      if (fault) to[flipped_byte] ^= std::byte{flipped_bit};
      return success;
    });
    return success;
  });
}

extern "C" {

Status cuMemcpyHtoDAsync_v2(std::byte* to, const std::byte* from, std::size_t size,
                            Stream* stream) {
  return in_context(__func__, [&](Context& context) {
    return copy_with_host(context, stream, "h2d", to, from, size);
  });
}

Status cuMemcpyDtoHAsync_v2(std::byte* to, const std::byte* from, std::size_t size,
                            Stream* stream) {
  return in_context(__func__, [&](Context& context) {
    return copy_with_host(context, stream, "d2h", to, from, size);
  });
}

Status cuMemcpyBatchAsync(std::byte** to, std::byte** from, const std::size_t* sizes,
                          std::size_t count, const BatchAttributes* attributes,
                          const std::size_t* first_copies, std::size_t attribute_count,
                          std::size_t* failed_copy, Stream* stream) {
  return in_context(__func__, [&](Context& context) {
    *failed_copy = SIZE_MAX;
    return copy_batch(context, {to, count}, from, sizes, {attributes, attribute_count},
                      first_copies, stream);
  });
}

Status cuMemcpyBatchAsync_v2(std::byte** to, std::byte** from, const std::size_t* sizes,
                             std::size_t count, const BatchAttributes* attributes,
                             const std::size_t* first_copies, std::size_t attribute_count,
                             Stream* stream) {
  return in_context(__func__, [&](Context& context) {
    return copy_batch(context, {to, count}, from, sizes, {attributes, attribute_count},
                      first_copies, stream);
  });
}

// Without access, it goes through the host and says nothing of that.
Status cuMemcpyPeerAsync(std::byte* to, Context* target, const std::byte* from, Context* source,
                         std::size_t size, Stream* stream) {
  return in_context(__func__, [&](Context& context) {
    if (!stream || stream->context != &context) return invalid_handle;
    if (!is_on_card(to, size, *target) || !is_on_card(from, size, *source)) return invalid_value;
    std::unique_lock lock(source->mutex);
    Route route{source->device(), "d2h"};
    if (source->peers.contains(target)) route = {source->device(), "p2p", target->device()};
    if (source->card == target->card) route.direction = "inside";
    lock.unlock();
    return queue_copy(*stream, {stream, route, "peer", size}, to, from);
  });
}

Status cuMemsetD32Async(std::uint32_t* start, unsigned word, std::size_t words, Stream* stream) {
  return in_context(__func__, [&](Context& context) {
    if (!stream || stream->context != &context) return invalid_handle;
    if (!region_of(start, words * sizeof word).mapped) return invalid_value;
    stream->add([=] {
      std::fill_n(start, words, word);
      return success;
    });
    return success;
  });
}
}

}  // namespace layer::cuda
