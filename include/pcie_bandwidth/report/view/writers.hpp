#pragma once

#include <string>

#include "pcie_bandwidth/report/format.hpp"
#include "pcie_bandwidth/report/view/page.hpp"

namespace pcie_bandwidth::report::view {

std::string terminal_text(const Page& page, const Style& style);
std::string markdown_text(const Page& page);
std::string html_text(const Page& page);

}  // namespace pcie_bandwidth::report::view
