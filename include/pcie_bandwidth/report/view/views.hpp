#pragma once

#include <string>

#include "pcie_bandwidth/model/document.hpp"
#include "pcie_bandwidth/report/format.hpp"

// The formats that people read.
namespace pcie_bandwidth::report {

std::string render_table(const Document& document, const Style& style);
std::string render_markdown(const Document& document);
std::string render_html(const Document& document);

}  // namespace pcie_bandwidth::report
