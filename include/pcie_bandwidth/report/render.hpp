#pragma once

#include <string>

#include "pcie_bandwidth/model/document.hpp"
#include "pcie_bandwidth/report/format.hpp"

namespace pcie_bandwidth::report {

// The whole output. Only `legacy` leaves out the document's notes, having no place for them.
std::string render(const Document& document, Format format, const Style& style = {});

}  // namespace pcie_bandwidth::report
