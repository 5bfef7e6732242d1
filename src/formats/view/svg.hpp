#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/view/chart.hpp"

namespace pcie_bandwidth::formats::view {

extern const std::string_view style_sheet;

// Charts are drawn about as wide as a phone, so that their text can be read on one.
inline constexpr double chart_width = 400;

// A chart's SVG elements, and the HTML list items that explain them.
struct Drawing {
  double height = 0;
  std::string shapes;
  std::string legend;
};

Drawing draw(const LineChart& chart);
Drawing draw(const BarChart& chart);
Drawing draw(const HeatMap& map);
Drawing draw(const Histogram& histogram);

// `kind` holds the classes of the style sheet that the shape takes.
std::string svg_line(Point from, Point to, std::string_view kind);
std::string svg_box(Point corner, Point size, std::string_view kind);
std::string svg_text(Point at, std::string_view text, std::string_view kind);
std::string svg_upright_text(Point centre, std::string_view text);

// Series differ in dashes, marks and fill as well as in colour.
std::string series_class(std::size_t series);

// `sample` is drawn in a box 26 wide and 12 high.
std::string legend_item(std::string_view sample, std::string_view name);

struct Range {
  double low = 0;
  double high = 0;
};

struct Tick {
  double value = 0;
  std::string label;
};

// Lays values along a stretch of the picture, widened to end on round ones.
class Ruler {
 public:
  Ruler(Scale scale, Range values, Range picture);

  double place(double value) const;
  Range picture() const { return picture_; }
  const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  Scale scale_;
  Range values_;  // exponents of two, on a scale of bytes
  Range picture_;
  std::vector<Tick> ticks_;
};

// Each with its grid lines, tick labels and title. `across` is the plot's other extent.
std::string bottom_axis(const Ruler& ruler, Range across, std::string_view title);
std::string left_axis(const Ruler& ruler, Range across, std::string_view title);

inline constexpr double bottom_axis_height = 40;
inline constexpr Range plot_across{58, chart_width - 24};

}  // namespace pcie_bandwidth::formats::view
