#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

// Charts hold bare numbers, in whatever unit their axes name.
namespace pcie_bandwidth::formats::view {

enum class Scale { linear, bytes };  // `bytes` is logarithmic, with ticks at binary sizes

struct Axis {
  std::string label;  // with its unit
  Scale scale = Scale::linear;
};

struct Point {
  double x = 0;
  double y = 0;
};

struct Series {
  std::string name;
  std::vector<Point> points;  // by rising x
  std::vector<Point> lows;    // if any, the space from the points down to these is shaded
};

// A named value on an axis, such as the link's rate.
struct Level {
  std::string name;
  double value = 0;
};

// Moments at which something happened, each shown by a symbol above the plot.
struct Events {
  std::string name;
  char symbol = '!';
  std::vector<double> times;
};

struct LineChart {
  Axis x;
  Axis y;
  std::vector<Series> series;
  std::optional<Level> ceiling;
  std::vector<Events> events;
};

struct BarGroup {
  std::string name;
  std::vector<std::optional<double>> values;  // one per series; what is unknown has no bar
  std::optional<double> ceiling;
};

struct BarChart {
  std::string value_label;
  std::vector<std::string> series;
  std::vector<BarGroup> groups;
  std::string ceiling_name;
};

struct HeatCell {
  std::optional<double> value;
  std::string mark;
};

struct HeatMap {
  std::string row_label;
  std::string column_label;
  std::vector<std::string> rows;
  std::vector<std::string> columns;
  std::vector<std::vector<HeatCell>> cells;  // by row, then by column
};

struct Histogram {
  std::string value_label;
  std::string count_label;
  std::vector<double> values;
  std::optional<Level> middle;
};

struct Chart {
  std::string title;
  std::variant<LineChart, BarChart, HeatMap, Histogram> drawing;
};

}  // namespace pcie_bandwidth::formats::view
