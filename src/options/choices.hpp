#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "options/option.hpp"

// Values that are one of a few names. Each parser throws BadRequest, listing those names.
namespace pcie_bandwidth::options {

// The place of `text` among `names`, in any letter case and with '_' for '-'.
std::size_t parse_choice(std::string_view text, std::span<const std::string_view> names);

template <NamedEnum Enum>
Enum parse_name(std::string_view text) {
  return static_cast<Enum>(parse_choice(text, names_of(Enum{})));
}

// These keep the order given and drop repeats. `all` holds the flows that the word stands for.
std::vector<Flow> parse_flows(std::string_view text, const std::vector<Flow>& all,
                              bool with_bidir = false);
std::vector<Memory> parse_memories(std::string_view text);
std::vector<Engine> parse_engines(std::string_view text);
std::vector<FindingCode> parse_finding_codes(std::string_view text);

std::optional<Api> parse_api(std::string_view text);  // nothing for "auto"

std::vector<std::string_view> format_names();
std::vector<std::string_view> format_extensions();
std::string_view parse_format(std::string_view text);

// The format is the one that the file's extension names.
Output parse_output(std::string_view text);

}  // namespace pcie_bandwidth::options
