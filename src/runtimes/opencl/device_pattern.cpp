#include "runtimes/opencl/device_pattern.hpp"

#include <bit>

namespace pcie_bandwidth::opencl {
namespace {

constexpr cl_uint no_word = CL_UINT_MAX;

template <typename Words>
std::vector<std::uint8_t> bytes_of(const Words& words) {
  const auto bytes = std::bit_cast<std::array<std::uint8_t, sizeof(Words)>>(words);
  return {bytes.begin(), bytes.end()};
}

}  // namespace

DevicePattern::DevicePattern(Context& context, Queue queue)
    : queue_(std::move(queue)),
      fill_(context.make_kernel("fill_pattern")),
      check_(context.make_kernel("check_pattern")),
      answer_(context.make_device_buffer(Bytes(sizeof(Words)))) {
  clear_answer();
}

void DevicePattern::fill(const cl::Buffer& buffer, Bytes size, const Pattern& pattern) {
  const cl_ulong words = (size + Pattern::word_size - 1_B) / Pattern::word_size;
  set_arguments(fill_, buffer, words, cl_ulong{pattern.seed()});
  launch(fill_, size);
}

void DevicePattern::start_check(const cl::Buffer& buffer, Bytes begin, Bytes end,
                                const Pattern& pattern) {
  begin_ = begin;
  end_ = end;
  token_ = static_cast<cl_uint>(pattern.seed());
  set_arguments(check_, buffer, cl_ulong{begin / Pattern::word_size}, cl_ulong{end.count()},
                cl_ulong{pattern.seed()}, answer_);
  launch(check_, end - begin);
}

DevicePattern::Answer DevicePattern::finish_check() {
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

// One work-item a word, in a number that the runtime can divide into full groups.
void DevicePattern::launch(const cl::Kernel& kernel, Bytes size) const {
  queue_.enqueueNDRangeKernel(kernel, cl::NullRange, in_whole_pages(size) / Pattern::word_size);
}

DevicePattern::Words DevicePattern::read_answer() const {
  Words words{};
  queue_.copy_now(Direction::d2h, answer_, 0_B, std::as_writable_bytes(std::span(words)));
  return words;
}

void DevicePattern::clear_answer() const {
  queue_.enqueueFillBuffer(answer_, no_word, 0, sizeof(Words));
}

}  // namespace pcie_bandwidth::opencl
