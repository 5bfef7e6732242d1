#include "formats/view/live_lines.hpp"

#include <gmock/gmock.h>

namespace pcie_bandwidth::formats::view {
namespace {

LiveView busy_view(unsigned gpus) {
  LiveView view{.events = {"first", "second \x1b[2J"}, .footer = std::string(200, 'f')};
  for (unsigned gpu = 0; gpu < gpus; ++gpu) {
    view.gpus.push_back({.gpu = GpuIndex(gpu),
                         .pci = PciAddress{.bus = static_cast<std::uint8_t>(gpu)},
                         .link = {5, 16},
                         .max_link = {5, 16},
                         .h2d = Rate::from_gb_s(55),
                         .errors = 0,
                         .state = "off the bus"});
  }
  return view;
}

TEST(LiveLines, SixteenGpusFitTheUsualTerminalWithEveryColumn) {
  const Lines lines = live_lines(busy_view(16), {.columns = 78}, 24);
  ASSERT_EQ(lines.size(), 20U);
  EXPECT_EQ(lines[16],
            " 15  0000:0f:00.0  Gen5 x16  Gen5 x16      55.0         -       0  off the bus");
  EXPECT_EQ(lines[18], "second \\x1b[2J");
}

TEST(LiveLines, NothingOutgrowsATerminalOfAnySize) {
  for (unsigned columns = 1; columns < 90; columns += 4) {
    for (const std::size_t height : {1, 2, 3, 5, 7}) {
      const Lines lines = live_lines(busy_view(3), {.columns = columns}, height);
      EXPECT_LE(lines.size(), height);
      for (const std::string& line : lines) EXPECT_LE(width_of(line), columns) << line;
    }
  }
}

TEST(LiveLines, ASmallTerminalKeepsTheLinksAndErrorsOfTheGpusInTrouble) {
  LiveView view = busy_view(8);
  view.gpus[6].errors = 12;
  view.footer = "";
  EXPECT_THAT(live_lines(view, {.columns = 25}, 4),
              testing::ElementsAre("GPU  Link      Errors", "  6  Gen5 x16      12",
                                   "  0  Gen5 x16       0", "2 of 8 GPUs shown. "));
}

}  // namespace
}  // namespace pcie_bandwidth::formats::view
