#pragma once

#include <span>
#include <string>
#include <variant>

#include "options/option.hpp"

namespace pcie_bandwidth::cli {

using options::Options;

// The answer to --help or --version.
struct HelpText {
  std::string text;
};

// `arguments` leaves out the program's name. Refuses, with BadRequest, whatever is wrong on any
// machine; what depends on the machine is left to the command.
std::variant<Options, HelpText> parse_options(std::span<const std::string> arguments);

}  // namespace pcie_bandwidth::cli
