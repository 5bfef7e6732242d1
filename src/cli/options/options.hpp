#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "formats/format.hpp"
#include "model/request.hpp"

namespace pcie_bandwidth::cli {

struct Output {
  std::filesystem::path path;  // as given: "%h" still stands for the host name
  formats::Format format = formats::Format::json;
};

struct Options {
  Request request;
  formats::Format format = formats::Format::table;
  std::vector<Output> outputs;
  std::filesystem::path sysfs = "/sys";
  std::optional<std::filesystem::path> hwloc_xml;
  std::vector<std::filesystem::path> inputs;  // `report` and `compare`
  double tolerance = 0.05;                    // `compare`, as a fraction
};

// The answer to --help or --version.
struct HelpText {
  std::string text;
};

// `arguments` leaves out the program's name. Refuses, with BadRequest, whatever is wrong on any
// machine; what depends on the machine is left to the command.
std::variant<Options, HelpText> parse_options(std::span<const std::string> arguments);

}  // namespace pcie_bandwidth::cli
