#include "topology/sysfs_values.hpp"

#include <gtest/gtest.h>

namespace pcie_bandwidth::topology {
namespace {

TEST(SysfsValues, SpeedsOfOldAndNewKernels) {
  EXPECT_EQ(parse_generation("2.5 GT/s PCIe\n"), 1);
  EXPECT_EQ(parse_generation("8 GT/s\n"), 3);
  EXPECT_EQ(parse_generation("8.0 GT/s PCIe"), 3);
  EXPECT_EQ(parse_generation("64.0 GT/s PCIe"), 6);
  for (const char* odd : {"", "Unknown", "Unknown speed", "GT/s", "nan GT/s", "7 GT/s", "16"}) {
    EXPECT_EQ(parse_generation(odd), std::nullopt) << odd;
  }
}

TEST(SysfsValues, Widths) {
  EXPECT_EQ(parse_width("16\n"), 16);
  for (const char* odd : {"", "0", "63", "255", "-4", "x16", "99999999999999999999"}) {
    EXPECT_EQ(parse_width(odd), std::nullopt) << odd;
  }
}

TEST(SysfsValues, ErrorCounters) {
  EXPECT_EQ(parse_error_total("Receiver Error 2\nBad TLP 3\nTOTAL_ERR_COR 4\n"), 4);
  EXPECT_EQ(parse_error_total("Receiver Error 2\r\nBad TLP 3\r\n"), 5);
  for (const char* odd : {"", "RxErr", "RxErr -1", "A 18446744073709551615\nB 1"}) {
    EXPECT_EQ(parse_error_total(odd), std::nullopt) << odd;
  }
}

TEST(SysfsValues, FieldsMatchWholeKeys) {
  constexpr auto text = "active_file_x 1\nactive_file 2\nMemFree:   4 kB\nmodel name\t: A: B\n";
  EXPECT_EQ(count_of(text, "active_file"), 2);
  EXPECT_EQ(count_of(text, "MemFree"), 4096);
  EXPECT_EQ(count_of(text, "Mem"), std::nullopt);
  EXPECT_EQ(field_of(text, "model name"), "A: B");
}

}  // namespace
}  // namespace pcie_bandwidth::topology
