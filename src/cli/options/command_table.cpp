#include <array>

#include "cli/options/option_table.hpp"

namespace pcie_bandwidth::cli {

std::span<const CommandSpec> command_table() {
  static constexpr std::array table{
      CommandSpec{Command::measure, "", "How fast do these GPUs transfer, all at once?",
                  "The main run, for which no command need be named. Times transfers of doubling "
                  "sizes on the chosen GPUs together, each from its own core, and checks the data.",
                  "-g 0,1 -c 0,2 -d all --min-size 4K --max-size 1G"},
      CommandSpec{Command::topology, "", "Which GPUs are here, and which cores are near them?",
                  "Draws the nodes, switches and GPUs with their links, and ends with the -g and "
                  "-c to use. Moves no data and needs no OpenCL driver.",
                  "--hwloc-xml node17.xml"},
      CommandSpec{Command::check, "", "Is each link healthy? If not, why, and what do I do?",
                  "Measures each GPU alone in both directions and holds the rate against its "
                  "link's. Exits 1 if a finding is a failure.",
                  "--expect-gpus 8 --expect-link 5x16 --strict -o check.xml"},
      CommandSpec{Command::matrix, "", "Which NUMA node or core should feed which GPU?",
                  "Measures every GPU from every NUMA node, one pair at a time, or from each core "
                  "of -c, and marks the best.",
                  "-c 0,16,32,48"},
      CommandSpec{Command::contention, "", "What do GPUs lose together, and what do they share?",
                  "Measures GPUs alone, all together, and in the subsets needed to find the groups "
                  "that slow each other.",
                  "-g 0-3 -d h2d"},
      CommandSpec{Command::soak, "", "Does the link stay fast and correct for hours?",
                  "Loads every link, checks every byte, and watches link speed, width and error "
                  "counters. Exits 1 if a finding is a failure.",
                  "--duration 2h -o soak.html"},
      CommandSpec{Command::latency, "", "What does one small transfer or memory read cost?",
                  "Times a small blocking copy each way, and a kernel's dependent reads of host "
                  "memory.",
                  "-g 1"},
      CommandSpec{Command::tune, "", "How should my program transfer on this machine?",
                  "Searches for the transfer size, kind of memory, staging and cores that reach "
                  "this GPU's peak.",
                  "-o tune.json"},
      CommandSpec{Command::report, "FILE...", "What do saved runs say? Which machine stands out?",
                  "Shows a saved run in any format, or many runs as a fleet with its outliers "
                  "first. Takes JSON files and folders of them.",
                  "results/ -o fleet.html"},
      CommandSpec{Command::compare, "OLD NEW", "Did my change help or hurt?",
                  "Calls each case of two saved runs better, same, worse or inconclusive. Exits 1 "
                  "if one is worse or a GPU has gone.",
                  "before.json after.json --tolerance 3%"},
  };
  return table;
}

}  // namespace pcie_bandwidth::cli
