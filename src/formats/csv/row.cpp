#include "formats/csv/row.hpp"

#include <fmt/format.h>

#include "formats/machine_formats.hpp"
#include "formats/outside_text.hpp"

namespace pcie_bandwidth::formats {
namespace csv {

Row& Row::add(const Row& more) {
  columns_.insert(columns_.end(), more.columns_.begin(), more.columns_.end());
  cells_.insert(cells_.end(), more.cells_.begin(), more.cells_.end());
  return *this;
}

void Row::append_to(std::string& table) const {
  if (table.empty()) table = fmt::format("{}\n", fmt::join(columns_, ","));
  table += fmt::format("{}\n", fmt::join(cells_, ","));
}

std::string Row::text_cell(std::string_view text) {
  std::string safe = printable(text);
  const auto first = safe.find_first_not_of(' ');
  const bool formula = first != std::string::npos && first == safe.find_first_of("=+-@");
  if (formula) safe.insert(0, "'");
  // Spreadsheets in many countries split at semicolons.
  if (safe.find_first_of(",;\"") == std::string::npos) return safe;
  std::string quoted = "\"";
  for (const char letter : safe) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

Row& Row::add_cell(std::string_view column, std::string text) {
  columns_.push_back(column);
  cells_.push_back(std::move(text));
  return *this;
}

Row Row::blank() const {
  Row row;
  row.columns_ = columns_;
  row.cells_.resize(cells_.size());
  return row;
}

}  // namespace csv

std::string render_csv(const Document& document) {
  return std::visit([](const auto& shape) { return csv::table_of(shape); }, document);
}

}  // namespace pcie_bandwidth::formats
