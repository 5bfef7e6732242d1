#pragma once

#include <string>

#include "formats/format.hpp"
#include "model/document.hpp"

namespace pcie_bandwidth::formats {

// The whole output. Only `legacy` leaves out the document's notes, having no place for them.
std::string render(const Document& document, Format format, const Style& style = {});

}  // namespace pcie_bandwidth::formats
