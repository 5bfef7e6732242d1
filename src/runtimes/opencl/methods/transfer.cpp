#include "runtimes/opencl/methods/transfer.hpp"

#include <algorithm>

#include "runtimes/opencl/device_pattern.hpp"

namespace pcie_bandwidth::opencl {
namespace {

constexpr Bytes read_back_piece = 8_MiB;
// In NVIDIA's driver 580, a fill that reaches 8 GiB into a buffer faults the GPU.
constexpr Bytes largest_fill = 1_GiB;

}  // namespace

Transfer::Transfer(const StreamSetup& setup, Purpose purpose)
    : lane_(setup.lane),
      spec_(setup.spec),
      work_(setup.work),
      host_(lane_.host_buffer(purpose, spec_.host, std::max(spec_.capacity, spec_.span()), work_)),
      queue_(lane_.queue()),
      device_(lane_.device_buffer(std::max(spec_.capacity, spec_.span()))),
      pattern_(host_.holds.value_or(Pattern::fresh())),
      facts_(host_.facts(work_.numa())) {
  if (!host_.holds) work_.fill(host_.bytes(), pattern_);
  host_.holds = pattern_;
  if (spec_.direction == Direction::d2h) {
    queue_.copy_now(Direction::h2d, device_, 0_B, host_.first(spec_.span()));
    if (spec_.verify) host_.holds.reset();  // until it is found to have come back whole
  }
}

Bytes Transfer::next_offset() {
  const Bytes offset = next_offset_;
  next_offset_ += spec_.size;
  reached_ = std::max(reached_, next_offset_);
  if (next_offset_ == spec_.span()) next_offset_ = 0_B;
  return offset;
}

void Transfer::poison_destination() {
  if (!spec_.verify) return;
  const Bytes span = spec_.span();
  next_offset_ = 0_B;
  reached_ = spec_.size;
  // Unlike the first byte, so that even a transfer of one byte has to happen.
  const auto spoiled = static_cast<cl_uchar>(~pattern_.byte_at(0_B));
  if (spec_.direction == Direction::d2h) {
    work_.overwrite(host_.first(span), spoiled);
  } else {
    const Bytes filled = std::min(in_whole_pages(span), largest_fill);
    queue_.enqueueFillBuffer(device_, cl_uint{spoiled} * 0x01010101U, 0, filled.count());
    // Anywhere else, the beginning of the pattern is wrong too.
    for (Bytes offset = filled; offset < span; offset += filled) {
      queue_.enqueue_copy(Direction::h2d, device_, offset,
                          host_.first(std::min(filled, span - offset)));
    }
    queue_.finish();
  }
}

Checked Transfer::verify() {
  auto corruption = spec_.direction == Direction::d2h
                        ? work_.check(host_.first(reached_), 0_B, pattern_)
                        : check_device();
  if (corruption) {
    corruption->direction = blame(corruption->offset);
    return {.corruptions = {*corruption}};
  }
  if (reached_ == spec_.span()) host_.holds = pattern_;
  return {.intact = reached_};
}

// Reads back a piece at a time, and checks each while the next is on its way. A kernel would need
// the runtime's compiler, which costs more time and memory than this.
std::optional<Corruption> Transfer::check_device() {
  const Bytes piece = std::min(read_back_piece, in_whole_pages(spec_.capacity));
  const auto room = lane_.host_buffer(Purpose::read_back, spec_.host, piece * 2, work_).bytes();
  const auto fetch = [&](Bytes offset) {
    const auto part =
        part_of(room, piece * (offset / piece % 2), std::min(piece, reached_ - offset));
    part.front() = ~std::byte{pattern_.byte_at(offset)};  // it may hold these very bytes already
    queue_.enqueue_copy(Direction::d2h, device_, offset, part);
    queue_.flush();
    return part;
  };
  auto coming = fetch(0_B);
  for (Bytes offset; offset < reached_; offset += piece) {
    queue_.finish();
    const auto arrived = coming;
    if (offset + piece < reached_) coming = fetch(offset + piece);
    if (auto corruption = work_.check(arrived, offset, pattern_)) return corruption;
  }
  return std::nullopt;
}

// Whatever the stream's direction, the data went to the card and came back. The card's copy
// tells on which way it was damaged.
std::optional<Direction> Transfer::blame(Bytes offset) {
  try {
    DevicePattern on_device(lane_.context(), queue_);
    const Bytes word = Pattern::word_size * (offset / Pattern::word_size);
    on_device.start_check(device_, word, offset + 1_B, pattern_);
    const auto answer = on_device.finish_check();
    if (answer.damaged) return answer.damaged->direction;
    return answer.wrong_word ? Direction::h2d : Direction::d2h;
  } catch (const cl::Error&) {
    return std::nullopt;  // the corruption matters more than this error
  }
}

}  // namespace pcie_bandwidth::opencl
