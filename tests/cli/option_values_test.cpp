#include <gtest/gtest.h>

#include "cli/refusal.hpp"
#include "options/choices.hpp"
#include "options/lists.hpp"
#include "options/quantities.hpp"

namespace pcie_bandwidth::cli {
namespace {

using namespace options;
using namespace std::chrono_literals;
using testing::IsSubstring;

template <typename Parser>
void expect_refused(Parser parse, const char* cause, std::initializer_list<const char*> texts) {
  for (const char* text : texts) {
    EXPECT_PRED_FORMAT2(IsSubstring, cause, refusal(parse, text)) << text;
  }
}

TEST(Sizes, AreBinaryHoweverSpelt) {
  for (const char* text : {"4096", "4K", "4KiB", "4kb", "4 KiB", " 4k\r\n", "4096 B", "\uFEFF4K"}) {
    EXPECT_EQ(parse_size(text), 4_KiB) << text;
  }
  EXPECT_EQ(parse_size("1.5G"), 1536_MiB);
  EXPECT_EQ(parse_size("1.1k"), 1126_B);
  EXPECT_EQ(parse_size("1"), 1_B);
  EXPECT_EQ(parse_size("1PiB"), largest_size);
}

TEST(Sizes, RefuseWhatIsNoSize) {
  expect_refused(parse_size, "from 1 B to 1 PiB",
                 {"", "0", "-1", "1.5", "K", "4X", "4K4", "4 4", "1e9", "nan", "inf", "1.2.3G",
                  "1025T", "18446744073709551617", "0x10"});
  expect_refused(parse_size, "comma", {"1,5G", "4,096"});
}

TEST(Times, TakeUnitsAndSums) {
  EXPECT_EQ(parse_time("90"), 90s);
  EXPECT_EQ(parse_time("90S"), 90s);
  EXPECT_EQ(parse_time("5 min"), 5min);
  EXPECT_EQ(parse_time("0.25s"), 250ms);
  EXPECT_EQ(parse_time("1ms"), shortest_time);
  EXPECT_EQ(parse_time("1h 30m"), 90min);
  EXPECT_EQ(parse_time("365d"), longest_time);
  expect_refused(parse_time, "from 1ms to 365d",
                 {"", "0", "-5", "366d", "1h30", "1 30s", "5x", "1:30", "99999999999999999999h"});
  expect_refused(parse_time, "comma", {"1,5h"});
}

TEST(Rates, AreDecimal) {
  for (const char* text : {"20", "20GB/s", "20 gb/s", "20000MB/s"}) {
    EXPECT_DOUBLE_EQ(parse_rate(text).gb_s(), 20) << text;
  }
  EXPECT_DOUBLE_EQ(parse_rate("1GiB/s").gb_s(), 1.073741824);
  expect_refused(parse_rate, "above 0", {"0", "-1", "20gbps", "1000001", "fast"});
}

TEST(Rates, ACommaThatCouldBeDecimalIsRefused) {
  const auto without_gpus = [](const char* text) { return parse_rates(text, 0); };
  expect_refused(without_gpus, "could be a decimal mark", {"20,5", "20,5 GB/s", "20,5;12,5"});
  EXPECT_EQ(parse_rates("20,5", 2), (std::vector{Rate::from_gb_s(20), Rate::from_gb_s(5)}));
  for (const char* text : {"20, 5", "20.0,5", "20;5", "20 GB/s 5 GB/s"}) {
    EXPECT_EQ(without_gpus(text), parse_rates("20,5", 2)) << text;
  }
  EXPECT_EQ(without_gpus("20,20,5").size(), 3);
}

TEST(Percentages, NeedTheSignOnlyWhereTheyCouldBeFractions) {
  EXPECT_DOUBLE_EQ(parse_percentage("5"), 0.05);
  EXPECT_DOUBLE_EQ(parse_percentage("5 %"), 0.05);
  EXPECT_DOUBLE_EQ(parse_percentage("0.5%"), 0.005);
  EXPECT_DOUBLE_EQ(parse_percentage("0"), 0);
  expect_refused(parse_percentage, "write 5% or 0.05%", {"0.05"});
  expect_refused(parse_percentage, "below 100", {"100", "-5", "five"});
}

TEST(Links, TakeTheUsualSpellings) {
  for (const char* text : {"4x16", "gen4x16", "Gen4 x16", "GEN 4 X 16", "PCIe 4.0 x16"}) {
    EXPECT_EQ(parse_links(text), (std::vector{LinkMode{4, 16}})) << text;
  }
  EXPECT_EQ(parse_links("Gen4 x16 Gen3 x4"), (std::vector{LinkMode{4, 16}, LinkMode{3, 4}}));
  expect_refused(parse_links, "generation 1 to 6",
                 {"16x4", "0x16", "4x3", "4x0", "x16", "4", "4x", "4.5x16", "4x16x1"});
}

TEST(Lists, TakeAnySeparatorAndRanges) {
  for (const char* text :
       {"0,1,2,8", "0, 1, 2, 8", "0;1;2;8", "0 1\t2\r\n8", "0-2,8", "0 - 2, 8,"}) {
    EXPECT_EQ(parse_numbers(text), (std::vector{0U, 1U, 2U, 8U})) << text;
  }
  EXPECT_EQ(parse_numbers("3,3,1"), (std::vector{3U, 3U, 1U}));
  EXPECT_EQ(parse_numbers("0-8191").size(), longest_list);
}

TEST(Lists, RefuseGapsAndWhatIsOutOfBounds) {
  expect_refused(parse_numbers, "empty entry", {"", " ", ",0", "0,,1"});
  expect_refused(parse_numbers, "from 0 to 65535",
                 {"-1", "0 -1", "0-4000000000", "1.5", "0-", "a"});
  expect_refused(parse_numbers, "write 1-3", {"3-1"});
  expect_refused(parse_numbers, "at most 8192", {"0-8192", "0-8191,0"});
  expect_refused(parse_gpus, "at most 8192", {"0-8191,17:00.0"});
}

TEST(Gpus, MixIndexesAndAddresses) {
  const std::vector<GpuChoice> expected{GpuIndex{2}, GpuIndex{3}, PciAddress{0, 0x17, 0, 0},
                                        PciAddress{1, 0xca, 0, 0}};
  EXPECT_EQ(parse_gpus("2-3, 17:00.0 00000001:CA:00.0"), expected);
  expect_refused(parse_gpus, "PCI addresses", {"-1", "17:00", "0,all", "gpu0", "17:20.0"});
}

TEST(Choices, AreForgivingAndSuggest) {
  EXPECT_EQ(parse_memories("1,0"), parse_memories("Both"));
  EXPECT_EQ(parse_memories("No"), std::vector{Memory::pageable});
  EXPECT_EQ(parse_finding_codes("GPU_BUSY narrow-slot"),
            (std::vector{FindingCode::gpu_busy, FindingCode::narrow_slot}));
  expect_refused(parse_engines, "dma or kernel", {"staged"});
  expect_refused(parse_finding_codes, "did you mean gpu-busy?", {"gpu-bsuy"});
}

TEST(Outputs, TakeTheirFormatFromTheExtension) {
  EXPECT_EQ(parse_output("out/%h.XML").format, "junit");
  EXPECT_EQ(parse_output("out/%h.XML").path, "out/%h.XML");
  expect_refused(parse_output, ".json, .csv, .md, .html, .xml or .prom", {"", "a.txt", "a.json/"});
}

}  // namespace
}  // namespace pcie_bandwidth::cli
