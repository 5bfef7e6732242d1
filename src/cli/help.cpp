#include "cli/help.hpp"

#include <fmt/format.h>

#include <sstream>
#include <utility>

#include "options/suggestions.hpp"

namespace pcie_bandwidth::cli {
namespace {

constexpr std::size_t line_width = 79;
constexpr std::size_t option_column = 26;
constexpr std::size_t command_column = 19;
constexpr std::size_t status_column = 9;

// Continues `line` with the words of `text`, each line starting at `column`.
std::string wrapped(std::string line, std::size_t column, std::string_view text) {
  std::string lines;
  const auto break_line = [&] { lines += std::exchange(line, "") + '\n'; };
  if (!line.empty() && line.size() + 2 > column) break_line();
  std::istringstream words{std::string(text)};
  for (std::string word; words >> word;) {
    if (line.size() + 1 + word.size() > line_width) break_line();
    line.resize(line.size() > column ? line.size() + 1 : column, ' ');
    line += word;
  }
  break_line();
  return lines;
}

std::string entry(std::string_view term, std::size_t column, std::string_view text) {
  return wrapped(fmt::format("  {}", term), column, text);
}

std::string description(const OptionSpec& option) {
  if (option.by_default.empty()) return option.meaning;
  return fmt::format("{} Default: {}.", option.meaning, option.by_default);
}

std::string command_list() {
  std::string text;
  for (const CommandSpec& spec : command_table()) {
    const std::string term = spec.is_default
                                 ? fmt::format("[{}]", name_of(spec.command))
                                 : fmt::format("{} {}", name_of(spec.command), spec.operands);
    text += entry(term, command_column, spec.question);
  }
  return text;
}

std::string heading() {
  return fmt::format(
      "Measures and explains transfer rates to, from and between GPUs.\n"
      "Usage: {} [COMMAND] [OPTIONS]\n\n{}",
      program_name, command_list());
}

}  // namespace

std::string synopsis(const OptionSpec& option) {
  return fmt::format("{}{}{}", fmt::join(option.names, ", "), option.placeholder.empty() ? "" : " ",
                     option.placeholder);
}

std::string full_description(const OptionSpec& option) {
  return fmt::format("{} For {}.", description(option), takers(option));
}

std::string takers(const OptionSpec& option) {
  std::vector<std::string_view> names;
  for (const CommandSpec& command : command_table()) {
    if (as_taken_by(command, option) != nullptr) names.push_back(title_of(command));
  }
  if (names.size() == command_table().size()) return "every command";
  return options::series(names, "and");
}

std::string example(const CommandSpec& command) {
  if (command.is_default) {
    return fmt::format("{} {}", program_name, command.example);
  }
  return fmt::format("{} {} {}", program_name, name_of(command.command), command.example);
}

std::string overview_help() {
  return heading() + R"(
Examples:
  PCIeBandwidth check                        test every GPU; start here
  PCIeBandwidth                              a first number, from the first GPU
  PCIeBandwidth -g 0,1 -c 0,2 -d all         GPUs 0 and 1, from cores 0 and 2
  PCIeBandwidth --min-size 4K -s 16 -p both  16 sizes, pinned and pageable

Options: PCIeBandwidth COMMAND --help, or PCIeBandwidth --help-all
)";
}

std::string command_help(const CommandSpec& command) {
  std::string text =
      fmt::format("Usage: {} {} [OPTIONS]{}{}\n\n{}\n{}\nOptions:\n", program_name,
                  name_of(command.command), command.operands.empty() ? "" : " ", command.operands,
                  command.question, wrapped("", 0, command.details));
  for (const OptionSpec& option : option_table()) {
    const OptionSpec* taken = as_taken_by(command, option);
    if (taken == nullptr || taken->apply == nullptr) continue;
    text += entry(synopsis(*taken), option_column, description(*taken));
  }
  return text + fmt::format("\nExample:\n  {}\n", example(command));
}

std::string full_help() {
  std::string text = heading() + "\nOptions:\n";
  for (const OptionSpec& option : option_table()) {
    text += entry(synopsis(option), option_column, full_description(option));
  }
  text += "\nExit status:\n";
  for (const auto& [status, meaning] : exit_status_table) {
    text += entry(status, status_column, meaning);
  }
  return text;
}

}  // namespace pcie_bandwidth::cli
