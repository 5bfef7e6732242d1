#include <fmt/core.h>

#include <algorithm>

#include "formats/view/labels.hpp"
#include "formats/view/svg.hpp"

namespace pcie_bandwidth::formats::view {
namespace {

constexpr double left = 44;
constexpr double header_height = 38;
constexpr double cell_height = 32;
constexpr std::size_t most_columns = 8;  // more go into another grid below

// Shades span the upper half of the range, so that noise stays faint and a real penalty shows.
std::string shade(Point corner, Point size, double share_of_highest) {
  const double depth = std::clamp(2 * share_of_highest - 1, 0.0, 1.0);
  return fmt::format(R"(<g fill-opacity="{:.2f}">{}</g>)", 0.04 + 0.56 * depth,
                     svg_box(corner, size, "heat"));
}

std::string cell_shapes(const HeatCell& cell, Point corner, double width, double highest) {
  const double x = corner.x + width / 2;
  if (!cell.value) {
    return svg_text({x, corner.y + cell_height / 2}, cell.mark.empty() ? unknown : cell.mark,
                    "small middle");
  }
  return shade({corner.x + 1, corner.y + 1}, {width - 2, cell_height - 2},
               highest > 0 ? *cell.value / highest : 0) +
         svg_text({x, corner.y + 11}, number_text(*cell.value), "middle") +
         svg_text({x, corner.y + 23}, cell.mark, "small middle");
}

double highest_of(const HeatMap& map) {
  double highest = 0;
  for (const auto& row : map.cells) {
    for (const HeatCell& cell : row) highest = std::max(highest, cell.value.value_or(0));
  }
  return highest;
}

}  // namespace

Drawing draw(const HeatMap& map) {
  const double highest = highest_of(map);
  const std::size_t across = std::clamp<std::size_t>(map.columns.size(), 1, most_columns);
  const double width = (chart_width - left) / static_cast<double>(across);
  Drawing drawing;
  for (std::size_t first = 0; first < map.columns.size(); first += across) {
    const double top = drawing.height + header_height;
    const auto top_of = [&](std::size_t row) {
      return top + cell_height * static_cast<double>(row);
    };
    drawing.height = top_of(map.rows.size()) + 6;
    drawing.shapes +=
        svg_text({(left + chart_width) / 2, top - 29}, map.column_label, "axis middle");
    drawing.shapes += svg_upright_text({8, (top + top_of(map.rows.size())) / 2}, map.row_label);
    for (std::size_t row = 0; row < map.rows.size(); ++row) {
      drawing.shapes += svg_text({left - 8, top_of(row) + cell_height / 2}, map.rows[row], "end");
    }
    for (auto column = first; column < std::min(first + across, map.columns.size()); ++column) {
      const double x = left + width * static_cast<double>(column - first);
      drawing.shapes += svg_text({x + width / 2, top - 10}, map.columns[column], "middle");
      for (std::size_t row = 0; row < map.rows.size(); ++row) {
        drawing.shapes += cell_shapes(map.cells[row][column], {x, top_of(row)}, width, highest);
      }
    }
  }
  drawing.legend = legend_item(shade({1, 1}, {24, 10}, 1), "fastest") +
                   legend_item(shade({1, 1}, {24, 10}, 0), "half of that, or less");
  return drawing;
}

}  // namespace pcie_bandwidth::formats::view
