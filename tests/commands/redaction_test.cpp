#include "commands/redaction.hpp"

#include <gtest/gtest.h>

#include "fleets.hpp"

namespace pcie_bandwidth::commands::saved {
namespace {

TEST(Redaction, TakesWhatIdentifiesAMachineOutOfSentences) {
  SavedRun run = checked("n1.lab.example", 1);
  run.gpus[0].serial = "1650123456789";
  const auto clean = [&](const char* text) { return without_identity(text, run); };
  EXPECT_EQ(clean("n1.lab.example, or n1, has serial 1650123456789."),
            "[redacted], or [redacted], has serial [redacted].");
  EXPECT_EQ(clean("See /home/kim/sys, ~/a and CUDA_VISIBLE_DEVICES=GPU-8f6a12."),
            "See [redacted], [redacted] and CUDA_VISIBLE_DEVICES=[redacted].");
  const char* harmless = "Gen1 x16 at 0000:01:00.0 moves 2 GB/s; open /dev/nvidia0, GPU-to-GPU.";
  EXPECT_EQ(clean(harmless), harmless);
}

TEST(Redaction, KeepsOfTheCommandLineOnlyWhatIsHarmless) {
  SavedRun run = checked("a", 1);
  run.host.command_line = {"/home/kim/pb", "check", "-g",       "0,1",     "-g8f6a12",
                           "--sysfs=lab",  "-o",    "kim.json", "--strict"};
  EXPECT_EQ(without_identity(run).host.command_line,
            (Texts{"PCIeBandwidth", "check", "-g", "0,1", "-g[redacted]", "--sysfs=[redacted]",
                   "-o", "[redacted]", "--strict"}));
}

TEST(Redaction, AliasesKeepMachinesApart) {
  auto namesake = later(checked("b", 1));
  namesake.host.name = "a";
  Aliases aliases;
  std::vector<SavedRun> runs{failing(checked("a", 1), 0), namesake, checked("c", 1)};
  for (SavedRun& run : runs) run = aliases.applied_to(run);
  Texts names;
  for (const FleetHost& host : survey(runs).hosts) names.push_back(host.name);
  EXPECT_EQ(names, (Texts{"host-1", "host-1 #2", "host-2"}));
  EXPECT_EQ(findings_of(runs), Texts{"host-1 data-corruption 0"});
}

}  // namespace
}  // namespace pcie_bandwidth::commands::saved
