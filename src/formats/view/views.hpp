#pragma once

#include <string>

#include "formats/format.hpp"
#include "model/document.hpp"

// The formats that people read.
namespace pcie_bandwidth::formats {

std::string render_table(const Document& document, const Style& style);
std::string render_markdown(const Document& document);
std::string render_html(const Document& document);

}  // namespace pcie_bandwidth::formats
