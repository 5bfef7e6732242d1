#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "formats/view/svg.hpp"

namespace pcie_bandwidth::formats::view {
namespace {

constexpr double plot_height = 180;
constexpr double event_row_height = 13;
constexpr std::size_t most_marked_points = 32;

struct Plot {
  Ruler x;
  Ruler y;

  Point place(Point point) const { return {x.place(point.x), y.place(point.y)}; }
};

Plot plot_for(const LineChart& chart, double top) {
  Range x{chart.x.scale == Scale::bytes ? std::numeric_limits<double>::max() : 0, 0};
  Range y{0, chart.ceiling ? chart.ceiling->value : 0};
  for (const Series& series : chart.series) {
    for (const Point point : series.points) {
      x = {std::min(x.low, point.x), std::max(x.high, point.x)};
      y.high = std::max(y.high, point.y);
    }
  }
  for (const Events& events : chart.events) {
    for (const double time : events.times) x.high = std::max(x.high, time);
  }
  return {{chart.x.scale, x, plot_across}, {chart.y.scale, y, {top + plot_height, top}}};
}

std::string mark(Point at, std::size_t series) {
  static constexpr std::array shapes{"m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
                                     "m-3-3h6v6h-6z",
                                     "m0-4l4 7h-8z",
                                     "m0-4l4 4l-4 4l-4-4z",
                                     "m0 4l4-7h-8z",
                                     "m-3-3l6 6m0-6l-6 6"};
  return fmt::format(R"(<path class="mark {}" d="M{:.1f} {:.1f}{}"/>)", series_class(series), at.x,
                     at.y, shapes.at(series % shapes.size()));
}

std::string path(const std::vector<Point>& points, const Plot& plot, const std::string& kind) {
  std::string steps;
  for (const Point point : points) {
    const Point at = plot.place(point);
    steps += fmt::format("{}{:.1f} {:.1f}", steps.empty() ? 'M' : ' ', at.x, at.y);
  }
  return fmt::format(R"(<path class="{}" d="{}"/>)", kind, steps);
}

void draw_series(Drawing& drawing, const Series& series, std::size_t number, const Plot& plot) {
  const std::string look = series_class(number);
  if (!series.lows.empty()) {
    std::vector<Point> outline = series.points;
    outline.insert(outline.end(), series.lows.rbegin(), series.lows.rend());
    drawing.shapes += path(outline, plot, "band " + look);
  }
  drawing.shapes += path(series.points, plot, "line " + look);
  std::string sample = svg_line({0, 6}, {26, 6}, "line " + look);
  if (series.points.size() <= most_marked_points) {
    for (const Point point : series.points) drawing.shapes += mark(plot.place(point), number);
    sample += mark({13, 6}, number);
  }
  drawing.legend += legend_item(sample, series.name);
}

}  // namespace

Drawing draw(const LineChart& chart) {
  const double top = 10 + event_row_height * static_cast<double>(chart.events.size());
  const Plot plot = plot_for(chart, top);
  Drawing drawing{.height = top + plot_height + bottom_axis_height};
  drawing.shapes = left_axis(plot.y, plot_across, chart.y.label) +
                   bottom_axis(plot.x, plot.y.picture(), chart.x.label);
  for (std::size_t number = 0; number < chart.series.size(); ++number) {
    draw_series(drawing, chart.series[number], number, plot);
  }
  if (chart.ceiling) {
    const double y = plot.y.place(chart.ceiling->value);
    drawing.shapes += svg_line({plot_across.low, y}, {plot_across.high, y}, "level");
    drawing.legend += legend_item(svg_line({0, 6}, {26, 6}, "level"), chart.ceiling->name);
  }
  double row = 8;
  for (const Events& events : chart.events) {
    const std::string symbol(1, events.symbol);
    for (const double time : events.times) {
      drawing.shapes += svg_text({plot.x.place(time), row}, symbol, "event middle");
    }
    drawing.legend += legend_item(svg_text({13, 6}, symbol, "event middle"), events.name);
    row += event_row_height;
  }
  return drawing;
}

}  // namespace pcie_bandwidth::formats::view
