#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <vector>

#include "formats/plain_value.hpp"
#include "model/document.hpp"

namespace pcie_bandwidth::formats::csv {

// Cells with their column names, so that a header cannot drift from its rows.
class Row {
 public:
  Row& add(std::string_view column, const auto& value) { return add_cell(column, cell(value)); }
  Row& add(const Row& more);

  // The columns that `cells_of` makes of the item, empty if there is none.
  template <typename Item>
  Row& add_or_blank(const Item* item, const auto& cells_of) {
    return add(item != nullptr ? cells_of(*item) : cells_of(Item{}).blank());
  }

  // Puts the header first if the table is empty.
  void append_to(std::string& table) const;

 private:
  template <typename Value>
  static std::string cell(const Value& value) {
    if constexpr (PlainText<Value>) {
      return text_cell(plain(value));
    } else {
      return fmt::format("{}", plain(value));
    }
  }

  template <typename Value>
  static std::string cell(const std::optional<Value>& value) {
    return value ? cell(*value) : "";
  }

  // With spaces between the items: a spreadsheet would take "0-3" for a date.
  template <typename Value>
  static std::string cell(const std::vector<Value>& values) {
    std::string text;
    for (const Value& value : values) text += fmt::format(" {}", plain(value));
    return text_cell(text.erase(0, 1));
  }

  static std::string text_cell(std::string_view text);
  Row& add_cell(std::string_view column, std::string text);
  Row blank() const;

  std::vector<std::string_view> columns_;
  std::vector<std::string> cells_;
};

std::string table_of(const Run& run);
std::string table_of(const Fleet& fleet);
std::string table_of(const Comparison& comparison);

}  // namespace pcie_bandwidth::formats::csv
