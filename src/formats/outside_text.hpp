#pragma once

#include <string>
#include <string_view>

namespace pcie_bandwidth::formats {

// The text with U+FFFD in place of each byte that is not UTF-8.
std::string valid_utf8(std::string_view text);

// Valid UTF-8 on one line, which cannot steer a terminal and is legal in XML: control characters
// and marks that reorder text are spelled out, as in "\n", "\x1b" and "\u202e".
std::string printable(std::string_view text);

}  // namespace pcie_bandwidth::formats
