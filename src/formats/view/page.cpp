#include "formats/view/page.hpp"

#include <algorithm>

namespace pcie_bandwidth::formats::view {
namespace {

bool is_empty(const Heading& heading) { return heading.text.empty(); }
bool is_empty(const Paragraph& paragraph) { return paragraph.text.empty(); }
bool is_empty(const Bullets& bullets) { return bullets.items.empty(); }
bool is_empty(const Facts& facts) { return facts.items.empty(); }
bool is_empty(const Table& table) { return table.rows.empty() || table.columns.empty(); }
bool is_empty(const Tree& tree) { return tree.branches.empty(); }
bool is_empty(const Listing& listing) { return listing.lines.empty(); }
bool is_empty(const Figures& figures) { return figures.charts.empty(); }
bool is_empty(const Notice& notice) { return notice.label.empty(); }
bool is_empty(const Folds& folds) { return folds.count == 0; }

}  // namespace

bool is_constant(const Table& table, std::size_t column) {
  const std::string& text = table.rows.front().cells.at(column).text;
  return std::ranges::all_of(table.rows,
                             [&](const Row& row) { return row.cells.at(column).text == text; });
}

void erase_column(Table& table, std::size_t column) {
  const auto offset = static_cast<std::ptrdiff_t>(column);
  table.columns.erase(table.columns.begin() + offset);
  for (Row& row : table.rows) row.cells.erase(row.cells.begin() + offset);
  if (column < table.key_columns) --table.key_columns;
}

void add(Blocks& blocks, Block block) {
  if (std::visit([](const auto& content) { return is_empty(content); }, block)) return;
  blocks.push_back(std::move(block));
}

Facts take_constant_columns(Table& table) {
  Facts facts;
  if (table.rows.empty()) return facts;
  for (std::size_t column = table.key_columns; column < table.columns.size();) {
    if (is_constant(table, column)) {
      facts.items.push_back({table.columns[column].title, table.rows.front().cells[column].text});
      erase_column(table, column);
    } else {
      ++column;
    }
  }
  return facts;
}

void drop_constant_columns(Table& table, std::size_t count) {
  if (table.rows.empty()) return;
  for (std::size_t column = count; column-- > 0;) {
    if (is_constant(table, column)) erase_column(table, column);
  }
}

void drop_blank_columns(Table& table) {
  if (table.rows.empty()) return;
  for (std::size_t column = table.columns.size(); column-- > 0;) {
    const bool blank = std::ranges::all_of(table.rows, [&](const Row& row) {
      const std::string& text = row.cells.at(column).text;
      return text.empty() || text == not_applicable;
    });
    if (blank) erase_column(table, column);
  }
}

}  // namespace pcie_bandwidth::formats::view
