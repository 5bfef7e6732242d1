#include "workloads/peer_transfer.hpp"

#include <algorithm>
#include <array>

namespace pcie_bandwidth::workloads {

PeerTransfer::PeerTransfer(PeerResources ends)
    : ends_(std::move(ends)),
      chunks_(ends_.source.host_buffer(Purpose::staging, spec_.host,
                                       spec_.peer.value().largest_chunk * peer_chunks)),
      facts_(chunks_->facts(ends_.source.work->numa())),
      source_(ends_.source.device_buffer(Purpose::copies, spec_.capacity)),
      source_queue_(open_queue(Party::source, ends_.source)),
      destination_queue_(open_queue(Party::destination, ends_.destination)),
      destination_(ends_.destination.device_buffer(Purpose::copies, spec_.capacity)) {
  destination_->filled = 0_B;
  fill_source();
}

Queue& PeerTransfer::calling(Party party, Queue& queue) const {
  ends_.calling(party);
  return queue;
}

Queue& PeerTransfer::open_queue(Party party, const StreamResources& end) const {
  ends_.calling(party);
  return end.channel.queue();
}

// Each GPU sends a pattern of its own, so data that went to the wrong GPU is wrong there.
void PeerTransfer::fill_source() {
  if (source_->seed != pattern_.seed()) source_->note(pattern_, 0_B);
  for (const Bytes span = in_whole_pages(spec_.span()); source_->filled < span;) {
    const auto part = chunks_->first(std::min(chunks_->size, span - source_->filled));
    pattern_.fill(part, source_->filled);
    at_source().copy(Direction::h2d, source(), {source_->filled, part});
    at_source().finish();
    source_->filled += Bytes(part.size());
  }
}

void PeerTransfer::poison_destination() {
  settle();
  if (!spec_.verify) return;
  // Unlike the first byte, so that even the smallest transfer has to happen.
  const auto poison = static_cast<std::uint8_t>(~pattern_.byte_at(0_B));
  at_destination().fill(destination(), std::uint32_t{poison} * 0x01010101U,
                        in_whole_pages(spec_.span()));
  at_destination().finish();
}

Checked PeerTransfer::verify() {
  const Bytes reached = settle();
  ends_.calling(Party::destination);
  auto corruption = read_back_.check(destination(), reached, pattern_);
  if (!corruption) return {.intact = reached};
  corruption->direction = blame(corruption->offset);
  source_->filled = 0_B;
  return {.corruptions = {*corruption}};
}

// The direction of a copy of our own that did the damage. Unknown if it was the transfer itself.
std::optional<Direction> PeerTransfer::blame(Bytes offset) {
  const Bytes start = Pattern::word_size * (offset / Pattern::word_size);
  const auto is_right_in = [&](Queue& queue, const Buffer& buffer) {
    std::array<std::byte, Pattern::word_size.count()> word{};
    const auto part = std::span(word).first((offset - start).count() + 1);
    part.back() = ~std::byte{pattern_.byte_at(offset)};
    queue.copy_now(Direction::d2h, buffer, {start, part});
    return !pattern_.check(part, start);
  };
  try {
    if (is_right_in(at_destination(), destination())) return Direction::d2h;
    if (!is_right_in(at_source(), source())) return Direction::h2d;
  } catch (const DeviceError&) {
    return std::nullopt;  // the corruption matters more than this error
  }
  return std::nullopt;
}

}  // namespace pcie_bandwidth::workloads
