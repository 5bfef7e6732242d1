#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include <optional>
#include <set>
#include "cli/option_table.hpp"

namespace pcie_bandwidth::cli {

// A command line taken apart, with no value read yet.
struct Arguments {
  std::map<const OptionSpec*, std::vector<std::string>> values;  // one for each use of the option
  std::set<const OptionSpec*> typed;    // the other values come from the environment
  std::optional<std::string> conflict;  // two options that exclude each other
  std::vector<std::string> unknown_options;
  std::vector<std::string> words;  // the command and its operands
};

// Throws BadRequest if an option lacks its value, or a flag has one.
Arguments split_arguments(std::span<const std::string> arguments);

}  // namespace pcie_bandwidth::cli
