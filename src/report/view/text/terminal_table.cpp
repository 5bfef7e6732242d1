#include <algorithm>
#include <numeric>

#include "pcie_bandwidth/report/outside_text.hpp"
#include "pcie_bandwidth/report/view/layout.hpp"

namespace pcie_bandwidth::report::view {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t narrowest_prose = 18;
constexpr std::size_t shortest_bar = 4;
constexpr std::size_t longest_bar = 40;

struct Slot {
  std::size_t column = 0;
  std::size_t width = 0;
  Content content = Content::word;
};
using Slots = std::vector<Slot>;

std::size_t width_of(const Slots& slots) {
  return std::accumulate(slots.begin(), slots.end(), gap * (slots.size() - 1),
                         [](std::size_t sum, const Slot& slot) { return sum + slot.width; });
}

Slots natural_slots(const Table& table) {
  Slots slots;
  for (const Column& column : table.columns) {
    Slot slot{slots.size(), view::width_of(column.title), column.content};
    for (const Row& row : table.rows) {
      slot.width = std::max(slot.width, view::width_of(row.cells.at(slot.column).text));
    }
    slots.push_back(slot);
  }
  return slots;
}

// Narrows the widest prose until the slots fit, or none can give more.
Slots squeezed(Slots slots, std::size_t room) {
  const auto prose_width = [](const Slot& slot) {
    return slot.content == Content::prose ? slot.width : 0;
  };
  for (Slot& slot : slots) slot.width = std::min(slot.width, room);
  while (width_of(slots) > room) {
    Slot& widest = *std::ranges::max_element(slots, {}, prose_width);
    if (prose_width(widest) <= narrowest_prose) break;
    --widest.width;
  }
  return slots;
}

std::vector<Slots> parts_of(const Table& table, std::size_t room) {
  const Slots all = natural_slots(table);
  const Slots keys(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(table.key_columns));
  std::vector<Slots> parts{keys};
  for (std::size_t column = keys.size(); column < all.size(); ++column) {
    Slots longer = parts.back();
    longer.push_back(all[column]);
    if (parts.back().size() > keys.size() && width_of(squeezed(longer, room)) > room) {
      parts.push_back(keys);
    }
    parts.back().push_back(all[column]);
  }
  for (Slots& part : parts) part = squeezed(part, room);
  return parts;
}

void add_row(Lines& lines, const Row& row, const Slots& slots, const Style& style) {
  std::vector<Lines> cells;
  std::size_t height = 0;
  for (const Slot& slot : slots) {
    cells.push_back(wrapped(row.cells.at(slot.column).text, slot.width));
    height = std::max(height, cells.back().size());
  }
  const std::size_t used = width_of(slots) + gap;
  for (std::size_t level = 0; level < height; ++level) {
    std::string line;
    for (std::size_t position = 0; position < slots.size(); ++position) {
      const Slot& slot = slots[position];
      const std::string text = level < cells[position].size() ? cells[position][level] : "";
      const std::string padding(slot.width - std::min(slot.width, view::width_of(text)), ' ');
      const bool to_the_right = slot.content == Content::number;
      if (to_the_right) line += padding;
      line += painted(text, row.cells[slot.column].tone, style);
      if (!to_the_right) line += padding;
      line.append(gap, ' ');
    }
    if (row.bar && level == 0 && used + shortest_bar <= style.columns) {
      line += bar_text(*row.bar, std::min(style.columns - used, longest_bar));
    }
    line.erase(line.find_last_not_of(' ') + 1);
    lines.push_back(std::move(line));
  }
}

}  // namespace

Lines table_lines(Table table, const Style& style) {
  Row header;
  for (Column& column : table.columns) {
    column.title = printable(column.title);
    header.cells.push_back({column.title, Tone::strong});
  }
  for (Row& row : table.rows) {
    for (Cell& cell : row.cells) cell.text = printable(cell.text);
  }
  Lines lines;
  for (const Slots& part : parts_of(table, style.columns)) {
    if (!lines.empty()) lines.emplace_back();
    add_row(lines, header, part, style);
    for (const Row& row : table.rows) {
      if (row.starts_group && &row != &table.rows.front()) lines.emplace_back();
      add_row(lines, row, part, style);
    }
  }
  return lines;
}

}  // namespace pcie_bandwidth::report::view
