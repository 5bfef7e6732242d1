#include <fmt/format.h>

#include <algorithm>
#include "cli/option_table.hpp"
#include "manual/manual.hpp"

namespace pcie_bandwidth::manual {
namespace {

constexpr std::string_view script = R"sh(# Bash completion for PCIeBandwidth, written by its build.
# shellcheck shell=bash

_PCIeBandwidth() {{
  local current=$2 word command='' option='' offer
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    if [[ -n $option ]]; then
      [[ $word == = ]] || option=''
      continue
    fi
    case $word in
      {valued}) option=$word ;;
      {command_patterns}) command=${{command:-$word}} ;;
    esac
  done

  if [[ -n $option ]]; then
    case $option in
{values}    esac
  elif [[ $current != -* && -z $command ]]; then
    offer=(-W '{commands}')
  elif [[ $current != -* && $command =~ ^({file_commands})$ ]]; then
    offer=(-f)
  else
    case ${{command:-{default_command}}} in
{options}    esac
  fi

  if [[ ${{offer[0]}} == -W ]]; then
    # In a list, only the last entry is completed.
    local last=${{current##*,}}
    mapfile -t COMPREPLY < <(compgen "${{offer[@]}}" -P "${{current%"$last"}}" -- "$last")
  else
    mapfile -t COMPREPLY < <(compgen "${{offer[@]}}" -- "$current")
  fi
}}
complete -o filenames -F _PCIeBandwidth PCIeBandwidth
)sh";

using Names = std::vector<std::string_view>;

std::string completion_of(const Names& words) {
  return fmt::format("-W '{}'", fmt::join(words, " "));
}

std::string offer_for(const cli::OptionSpec& option) {
  if (option.kind == cli::ValueKind::file) return "-f";
  if (option.kind == cli::ValueKind::directory) return "-d";
  Names choices;
  for (const cli::CommandSpec& command : cli::command_table()) {
    const cli::OptionSpec* taken = cli::as_taken_by(command, option);
    for (const std::string_view choice : taken != nullptr ? taken->choices : Names{}) {
      if (std::ranges::count(choices, choice) == 0) choices.push_back(choice);
    }
  }
  return completion_of(choices);
}

std::string branch(const Names& patterns, std::string_view offer) {
  return fmt::format("      {}) offer=({}) ;;\n", fmt::join(patterns, " | "), offer);
}

Names long_options_of(const cli::CommandSpec& command) {
  Names names;
  for (const cli::OptionSpec& option : cli::option_table()) {
    if (cli::as_taken_by(command, option) != nullptr) names.push_back(long_name(option));
  }
  return names;
}

}  // namespace

std::string bash_completion() {
  Names valued;
  std::string values;
  for (const cli::OptionSpec& option : cli::option_table()) {
    if (option.kind == cli::ValueKind::none) continue;
    valued.insert(valued.end(), option.names.begin(), option.names.end());
    values += branch(option.names, offer_for(option));
  }
  Names commands;
  Names file_commands;
  std::string options;
  for (const cli::CommandSpec& spec : cli::command_table()) {
    commands.push_back(name_of(spec.command));
    if (!spec.operands.empty()) file_commands.push_back(commands.back());
    options += branch({commands.back()}, completion_of(long_options_of(spec)));
  }
  return fmt::format(script, fmt::arg("valued", fmt::join(valued, " | ")),
                     fmt::arg("command_patterns", fmt::join(commands, " | ")),
                     fmt::arg("commands", fmt::join(commands, " ")),
                     fmt::arg("file_commands", fmt::join(file_commands, "|")),
                     fmt::arg("default_command", name_of(cli::default_command().command)),
                     fmt::arg("values", values), fmt::arg("options", options));
}

}  // namespace pcie_bandwidth::manual
