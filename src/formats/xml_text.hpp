#pragma once

#include <string>
#include <string_view>

namespace pcie_bandwidth::formats {

// Printable, and safe in an element or a quoted attribute of XML or HTML.
std::string xml_text(std::string_view text);

}  // namespace pcie_bandwidth::formats
