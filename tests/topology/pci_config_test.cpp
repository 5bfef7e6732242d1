#include "topology/pci_config.hpp"

#include <gtest/gtest.h>

#include <map>

namespace pcie_bandwidth::topology {
namespace {

struct ConfigSpace : testing::Test {
  PciConfig parsed(unsigned length = 4096) {
    return parse_config([&](unsigned offset) {
      return offset < length ? std::optional(words[offset]) : std::nullopt;
    });
  }

  // A port with power management before its PCIe capability, and AER before ACS.
  std::map<unsigned, std::uint32_t> words{
      {0x04, 0x00100407},  {0x34, 0x40},        {0x40, 0x00036801}, {0x68, 0x00420010},
      {0x6c, 0x00008002},  {0x70, 0x0009502f},  {0x78, 0x11050042}, {0x98, 0x001e0002},
      {0x100, 0x14820001}, {0x148, 0x0001000d}, {0x14c, 0x001d001f}};
};

TEST_F(ConfigSpace, GivesWhatWasSet) {
  EXPECT_EQ(parsed(), (PciConfig{256_B, 512_B, 4_KiB, 2, true, true}));
  words[0x78] = 0x11050040;
  words[0x14c] = 0x0001001f;  // it could redirect, and only checks the source
  EXPECT_EQ(parsed(), (PciConfig{256_B, 512_B, 4_KiB, 2, false, false}));
}

TEST_F(ConfigSpace, AShortReadIsUnknown) {
  EXPECT_EQ(parsed(64), PciConfig{});
  EXPECT_EQ(parsed(256).payload, 256_B);
  EXPECT_EQ(parsed(256).acs_redirects, std::nullopt);
  words[0x100] = 0x00020001;
  EXPECT_EQ(parsed().acs_redirects, false);
}

TEST_F(ConfigSpace, WhatMakesNoSenseIsUnknown) {
  words[0x68] = 0x00410010;  // the first version has no target speed
  EXPECT_EQ(parsed().target_generation, std::nullopt);
  words[0x70] = 0xe0;
  EXPECT_EQ(parsed().payload, std::nullopt);
  words[0x100] = 0x10020001;  // each list now leads to itself
  EXPECT_EQ(parsed().acs_redirects, std::nullopt);
  words[0x40] = 0x00034001;
  EXPECT_EQ(parsed(), PciConfig{});
  EXPECT_EQ(parse_config([](unsigned) { return 0xffffffff; }), PciConfig{});
}

TEST(HopSettings, ComeFromTheEndThatDecides) {
  const PciConfig port{128_B, 512_B, 128_B, 2, false, true};
  const PciConfig device{256_B, 256_B, 4_KiB, 1, true, false};
  EXPECT_EQ(settings_between(port, device), (HopSettings{128_B, 256_B, 4_KiB, 2, true, true}));
  EXPECT_EQ(settings_between({}, device),
            (HopSettings{.payload = 256_B, .read_request = 4_KiB, .aspm = true}));
}

}  // namespace
}  // namespace pcie_bandwidth::topology
