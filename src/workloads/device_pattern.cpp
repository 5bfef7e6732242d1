#include "workloads/device_pattern.hpp"

#include <bit>

namespace pcie_bandwidth::workloads {
namespace {

constexpr std::uint32_t no_word = UINT32_MAX;

// One work-item a word, in a number that the runtime can divide into full groups.
Grid grid_over(Bytes size) { return {.items = in_whole_pages(size) / Pattern::word_size}; }

template <typename Words>
std::vector<std::uint8_t> bytes_of(const Words& words) {
  const auto bytes = std::bit_cast<std::array<std::uint8_t, sizeof(Words)>>(words);
  return {bytes.begin(), bytes.end()};
}

}  // namespace

void DeviceFill::start(const Buffer& buffer, Bytes size, const Pattern& pattern) {
  const std::uint64_t words = (size + Pattern::word_size - 1_B) / Pattern::word_size;
  kernel_->set_arguments({&buffer, words, pattern.seed()});
  queue_.launch(*kernel_, grid_over(size));
}

DeviceCheck::DeviceCheck(const StreamResources& with, Queue& queue)
    : queue_(queue),
      kernel_(with.device.make_kernel(KernelName::check_pattern)),
      answer_(with.device_buffer(Purpose::scratch, Bytes(sizeof(Words)))) {
  clear_answer();
}

void DeviceCheck::start(const Buffer& buffer, Bytes begin, Bytes end, const Pattern& pattern) {
  begin_ = begin;
  end_ = end;
  token_ = static_cast<std::uint32_t>(pattern.seed());
  kernel_->set_arguments(
      {&buffer, begin / Pattern::word_size, end.count(), pattern.seed(), answer_->memory.get()});
  queue_.launch(*kernel_, grid_over(end - begin));
}

DeviceCheck::Answer DeviceCheck::finish() {
  const Words clean{no_word, token_};
  const Words first = read_answer();
  if (first == clean) return {};
  // An alarm is read again, since it has crossed the link that is under suspicion.
  const Words second = read_answer();
  clear_answer();
  const Bytes offset = begin_ + Pattern::word_size * second.front();
  const bool plausible = second.back() == token_ && (second == clean || offset < end_);
  if (first == second && plausible) return {.wrong_word = offset};
  Corruption damage{.expected = bytes_of(plausible ? second : clean), .found = bytes_of(first)};
  // Two reads that agree on nonsense could also mean that the kernel did not run.
  if (first != second) damage.direction = Direction::d2h;
  return {.damaged = damage};
}

DeviceCheck::Words DeviceCheck::read_answer() const {
  Words words{};
  queue_.copy_now(Direction::d2h, *answer_->memory,
                  {0_B, std::as_writable_bytes(std::span(words))});
  return words;
}

void DeviceCheck::clear_answer() const {
  queue_.fill(*answer_->memory, no_word, Bytes(sizeof(Words)));
}

}  // namespace pcie_bandwidth::workloads
