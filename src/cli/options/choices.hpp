#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "cli/options/options.hpp"

// Values that are one of a few names. Each parser throws BadRequest, listing those names.
namespace pcie_bandwidth::cli {

// The place of `text` among `names`, in any letter case and with '_' for '-'.
std::size_t parse_choice(std::string_view text, std::span<const std::string_view> names);

template <NamedEnum Enum>
Enum parse_name(std::string_view text) {
  return static_cast<Enum>(parse_choice(text, names_of(Enum{})));
}

// These keep the order given and drop repeats.
std::vector<Flow> parse_flows(std::string_view text, Command command);
std::vector<Memory> parse_memories(std::string_view text);
std::vector<Engine> parse_engines(std::string_view text);
std::vector<FindingCode> parse_finding_codes(std::string_view text);

std::optional<Api> parse_api(std::string_view text);  // nothing for "auto"

// The format is the one that the file's extension names.
Output parse_output(std::string_view text);

}  // namespace pcie_bandwidth::cli
