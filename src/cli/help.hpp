#pragma once

#include <array>
#include <string>

#include "cli/option_table.hpp"

namespace pcie_bandwidth::cli {

std::string overview_help();  // fits 80 columns and 24 lines, with the shell's prompt
std::string command_help(const CommandSpec& command);
std::string full_help();

// The pieces that the manual page shares.
std::string synopsis(const OptionSpec& option);          // "-i, --iterations N"
std::string full_description(const OptionSpec& option);  // meaning, default and commands
std::string takers(const OptionSpec& option);            // "the main run, check and soak"
std::string example(const CommandSpec& command);         // a whole command line

struct ExitStatusSpec {
  std::string_view status;
  std::string_view meaning;
};

inline constexpr std::array exit_status_table{
    ExitStatusSpec{"0", "Measured, and nothing failed."},
    ExitStatusSpec{"1",
                   "A failing finding in check, soak, peers or watch; with --strict, any verdict "
                   "but pass. Otherwise corrupt data, a lost or hung GPU, or a regression in "
                   "compare."},
    ExitStatusSpec{"2",
                   "The request is wrong: a bad option or file, no such GPU or core, or sizes that "
                   "cannot fit."},
    ExitStatusSpec{"3",
                   "Could not measure or write: no driver, no usable GPU, or an output error."},
    ExitStatusSpec{"128+N", "Interrupted by signal N. What was measured is written first."},
};

}  // namespace pcie_bandwidth::cli
