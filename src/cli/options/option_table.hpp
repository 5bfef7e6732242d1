#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "cli/options/options.hpp"

// The one description of the command line. Parsing, --help, the manual page and bash completion
// are all made from it.
namespace pcie_bandwidth::cli {

inline constexpr std::string_view program_name = "PCIeBandwidth";

struct CommandSpec {
  Command command;
  std::string_view operands;
  std::string_view question;  // the one that it answers
  std::string_view details;
  std::string_view example;  // the arguments after the command
};

// The values of a repeated `list` add up; for other options, each is applied in turn.
enum class ValueKind { none, single, list, file, directory };

struct OptionSpec {
  std::vector<std::string_view> names;  // the letter first, if there is one
  ValueKind kind = ValueKind::none;
  std::string_view placeholder;
  std::string_view meaning;
  std::string_view by_default;
  std::vector<Command> commands;                              // those that take it
  std::vector<std::string_view> choices;                      // what completion offers
  void (*apply)(Options&, std::string_view value) = nullptr;  // null for --help and its like
};

bool takes(Command command, const OptionSpec& option);
std::string_view long_name(const OptionSpec& option);  // the first, if it has several

std::span<const CommandSpec> command_table();
std::span<const OptionSpec> option_table();  // in the order in which options are applied

}  // namespace pcie_bandwidth::cli
