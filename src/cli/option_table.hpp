#pragma once

#include <span>
#include <string_view>
#include "commands/table.hpp"
#include "options/option.hpp"

namespace pcie_bandwidth::cli {

using commands::command_table;
using commands::CommandSpec;
using options::OptionSpec;
using options::ValueKind;

inline constexpr std::string_view program_name = "PCIeBandwidth";

// Every option of any command, each name once, in the order in which options are applied.
std::span<const OptionSpec> option_table();

// The command's form of the option, or null if it does not take it.
const OptionSpec* as_taken_by(const CommandSpec& command, const OptionSpec& option);

const CommandSpec& default_command();
std::string_view title_of(const CommandSpec& command);  // "check", "the main run"

}  // namespace pcie_bandwidth::cli
