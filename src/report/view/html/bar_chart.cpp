#include <algorithm>

#include "pcie_bandwidth/report/view/svg.hpp"
#include "pcie_bandwidth/report/view/words.hpp"

namespace pcie_bandwidth::report::view {
namespace {

constexpr double bar_pitch = 14;
constexpr double group_gap = 10;
constexpr double letter_width = 7;
constexpr double room_for_value = 40;

Ruler ruler_for(const BarChart& chart) {
  double highest = 0;
  std::size_t longest_name = 0;
  for (const BarGroup& group : chart.groups) {
    longest_name = std::max(longest_name, group.name.size());
    highest = std::max(highest, group.ceiling.value_or(0));
    for (const auto value : group.values) highest = std::max(highest, value.value_or(0));
  }
  const double left = 10 + letter_width * static_cast<double>(longest_name);
  return {
      Scale::linear, {0, highest}, {std::min(left, chart_width / 2), chart_width - room_for_value}};
}

// The values stand in a column at the right, where no bar or ceiling can cross them.
std::string group_shapes(const BarGroup& group, const Ruler& ruler, double top) {
  const double left = ruler.picture().low;
  std::string shapes;
  double y = top;
  for (std::size_t series = 0; series < group.values.size(); ++series, y += bar_pitch) {
    const auto value = group.values[series];
    if (!value) {
      shapes += svg_text({left + 4, y + bar_pitch / 2}, "unknown", "tick");
      continue;
    }
    shapes += svg_box({left, y + 1.5}, {ruler.place(*value) - left, bar_pitch - 3},
                      "bar " + series_class(series));
    shapes += svg_text({chart_width - 1, y + bar_pitch / 2}, number_text(*value), "end");
  }
  if (group.ceiling) {
    const double x = ruler.place(*group.ceiling);
    shapes += svg_line({x, top - 2}, {x, y + 2}, "level");
  }
  return shapes + svg_text({left - 6, (top + y) / 2}, group.name, "end");
}

}  // namespace

Drawing draw(const BarChart& chart) {
  const Ruler ruler = ruler_for(chart);
  std::string bars;
  double y = group_gap;
  for (const BarGroup& group : chart.groups) {
    bars += group_shapes(group, ruler, y);
    y += bar_pitch * static_cast<double>(group.values.size()) + group_gap;
  }
  Drawing drawing{y + bottom_axis_height, bottom_axis(ruler, {y, 2}, chart.value_label) + bars};
  for (std::size_t series = 0; series < chart.series.size(); ++series) {
    const auto sample = svg_box({1, 1}, {24, 10}, "bar " + series_class(series));
    drawing.legend += legend_item(sample, chart.series[series]);
  }
  if (std::ranges::any_of(chart.groups, [](const BarGroup& group) { return !!group.ceiling; })) {
    drawing.legend += legend_item(svg_line({13, 0}, {13, 12}, "level"), chart.ceiling_name);
  }
  return drawing;
}

}  // namespace pcie_bandwidth::report::view
