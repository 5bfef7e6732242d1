#pragma once

#include "model/names.hpp"

namespace pcie_bandwidth::formats {

enum class Format { table, json, csv, legacy, markdown, html, junit, prometheus };
constexpr auto names_of(Format) {
  return name_list("table", "json", "csv", "legacy", "markdown", "html", "junit", "prometheus");
}

// How the `table` format may draw.
struct Style {
  bool colour = false;
  unsigned columns = 80;
};

}  // namespace pcie_bandwidth::formats
