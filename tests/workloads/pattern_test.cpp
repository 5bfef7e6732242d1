#include "workloads/pattern.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace pcie_bandwidth::workloads {
namespace {

std::vector<std::byte> filled(const Pattern& pattern, std::size_t size, Bytes offset = 0_B) {
  std::vector<std::byte> data(size);
  pattern.fill(data, offset);
  return data;
}

TEST(Pattern, AnyFlippedBitIsFoundWhereItIs) {
  const Pattern pattern = Pattern::fresh();
  auto data = filled(pattern, 77, 4_KiB);
  EXPECT_FALSE(pattern.check(data, 4_KiB));
  for (std::size_t bit = 0; bit < data.size() * 8; ++bit) {
    const auto mask = static_cast<std::byte>(1U << bit % 8);
    data[bit / 8] ^= mask;
    const Corruption corruption = pattern.check(data, 4_KiB).value();
    EXPECT_EQ(corruption.offset, 4_KiB + Bytes(bit / 8));
    EXPECT_EQ(std::byte(corruption.expected.at(0) ^ corruption.found.at(0)), mask);
    data[bit / 8] ^= mask;
  }
}

TEST(Pattern, DataFromAnotherPassOrOffsetDoesNotPass) {
  const Pattern pattern = Pattern::fresh();
  EXPECT_TRUE(pattern.check(filled(Pattern::fresh(), 8), 0_B));
  EXPECT_TRUE(pattern.check(filled(pattern, 8, 4_GiB), 0_B));
}

}  // namespace
}  // namespace pcie_bandwidth::workloads
