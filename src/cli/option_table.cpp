#include "cli/option_table.hpp"
#include <fmt/core.h>
#include <algorithm>

namespace pcie_bandwidth::cli {
namespace {

const OptionSpec* namesake_in(std::span<const OptionSpec> specs, const OptionSpec& option) {
  const auto found = std::ranges::find(specs, long_name(option), options::long_name);
  return found == specs.end() ? nullptr : &*found;
}

std::vector<OptionSpec> gather_options() {
  std::vector<OptionSpec> table;
  const auto add = [&](std::span<const OptionSpec> specs) {
    for (const OptionSpec& option : specs) {
      if (namesake_in(table, option) == nullptr) table.push_back(option);
    }
  };
  add(options::shared_options());
  for (const CommandSpec& command : command_table()) add(command.own_options);
  add(options::universal_options());
  return table;
}

}  // namespace

std::span<const OptionSpec> option_table() {
  static const std::vector table = gather_options();
  return table;
}

const OptionSpec* as_taken_by(const CommandSpec& command, const OptionSpec& option) {
  if (const OptionSpec* own = namesake_in(command.own_options, option)) return own;
  const auto named =
      fmt::format(" {} ", command.shared_options).find(fmt::format(" {} ", long_name(option)));
  return namesake_in(
      named == std::string::npos ? options::universal_options() : options::shared_options(),
      option);
}

const CommandSpec& default_command() {
  return *std::ranges::find_if(command_table(), &CommandSpec::is_default);
}

std::string_view title_of(const CommandSpec& command) {
  return command.is_default ? "the main run" : name_of(command.command);
}

}  // namespace pcie_bandwidth::cli
