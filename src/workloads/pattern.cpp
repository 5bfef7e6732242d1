#include "workloads/pattern.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <random>

namespace pcie_bandwidth::workloads {
namespace {

static_assert(std::endian::native == std::endian::little, "words are compared with a GPU's");

constexpr std::size_t word_bytes = Pattern::word_size.count();
constexpr std::uint64_t odd_step = 0x9E3779B97F4A7C15;

// One addition, shift and xor a word: it vectorises, and keeps up with memory.
constexpr std::uint64_t scramble(std::uint64_t state) { return state ^ (state >> 29U); }

constexpr std::uint64_t state_at(std::uint64_t seed, Bytes offset) {
  return seed + offset / Pattern::word_size * odd_step;
}

}  // namespace

Pattern Pattern::fresh() {
  // A random start, because a card's memory may still hold an earlier run's data.
  static std::atomic<std::uint64_t> next = std::uint64_t{std::random_device()()} << 32U;
  return Pattern(next += 0xD1B54A32D192ED03);
}

std::uint8_t Pattern::byte_at(Bytes offset) const {
  return static_cast<std::uint8_t>(scramble(state_at(seed_, offset)) >>
                                   (offset.count() % word_bytes * 8));
}

void Pattern::fill(std::span<std::byte> part, Bytes offset) const {
  const std::size_t words = part.size() / word_bytes;
  std::uint64_t state = state_at(seed_, offset);
  for (std::size_t word = 0; word < words; ++word, state += odd_step) {
    const std::uint64_t value = scramble(state);
    std::memcpy(&part[word * word_bytes], &value, word_bytes);
  }
  for (std::size_t at = words * word_bytes; at < part.size(); ++at) {
    part[at] = std::byte{byte_at(offset + Bytes(at))};
  }
}

std::optional<Corruption> Pattern::check(std::span<const std::byte> part, Bytes offset) const {
  const std::size_t words = part.size() / word_bytes;
  std::uint64_t state = state_at(seed_, offset);
  std::uint64_t difference = 0;
  for (std::size_t word = 0; word < words; ++word, state += odd_step) {
    std::uint64_t value = 0;
    std::memcpy(&value, &part[word * word_bytes], word_bytes);
    difference |= value ^ scramble(state);
  }
  for (std::size_t first = difference == 0 ? words * word_bytes : 0; first < part.size(); ++first) {
    if (part[first] == std::byte{byte_at(offset + Bytes(first))}) continue;
    Corruption corruption{.offset = offset + Bytes(first)};
    for (std::size_t at = first; at < std::min(first + word_bytes, part.size()); ++at) {
      corruption.expected.push_back(byte_at(offset + Bytes(at)));
      corruption.found.push_back(static_cast<std::uint8_t>(part[at]));
    }
    return corruption;
  }
  return std::nullopt;
}

}  // namespace pcie_bandwidth::workloads
