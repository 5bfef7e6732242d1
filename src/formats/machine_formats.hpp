#pragma once

#include <string>

#include "model/document.hpp"

namespace pcie_bandwidth::formats {

std::string render_json(const Document& document);
std::string render_csv(const Document& document);
std::string render_legacy(const Run& run);
std::string render_junit(const Document& document);
std::string render_prometheus(const Document& document);

}  // namespace pcie_bandwidth::formats
