#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "commands/soak/command.hpp"
#include "formats/run/page.hpp"
#include "formats/view/labels.hpp"

namespace pcie_bandwidth::formats::view {
namespace {

constexpr std::size_t chart_stretches = 160;
constexpr std::size_t strip_stretches = 48;

// From the least to the most alarming.
struct EventKind {
  char symbol;
  std::string_view name;
};
constexpr std::array<EventKind, 3> event_kinds{
    {{'v', "slower link"}, {'!', "link errors"}, {'X', "corrupt data"}}};

struct Rates {
  double lowest = HUGE_VAL;
  double sum = 0;
  unsigned count = 0;
};

// Neighbouring points taken together, with the worst of each kept.
struct Stretch {
  Duration middle{};
  std::array<Rates, both_directions.size()> rates;
  std::array<bool, event_kinds.size()> events{};

  void add(const TimelinePoint& point, std::optional<Rate> best_link) {
    const std::array ranges{point.h2d, point.d2h};
    for (std::size_t way = 0; way < ranges.size(); ++way) {
      if (!ranges.at(way)) continue;
      Rates& sums = rates.at(way);
      sums = {std::min(sums.lowest, ranges.at(way)->lowest.gb_s()),
              sums.sum + ranges.at(way)->mean.gb_s(), sums.count + 1};
    }
    const auto link = rate_of(point.link);
    events = {events[0] || (link && link < best_link), events[1] || point.errors.value_or(0) > 0,
              events[2] || point.corrupt};
  }
};

std::vector<Stretch> stretches_of(const Soak& soak, std::size_t most) {
  const auto& points = soak.timeline;
  std::vector<Stretch> stretches(std::min(most, points.size()));
  std::optional<Rate> best_link;  // so far, so that a link that is still waking is no event
  for (std::size_t number = 0; number < stretches.size(); ++number) {
    const std::size_t first = number * points.size() / stretches.size();
    const std::size_t end = (number + 1) * points.size() / stretches.size();
    for (std::size_t position = first; position < end; ++position) {
      best_link = std::max(best_link, rate_of(points[position].link));
      stretches[number].add(points[position], best_link);
    }
    stretches[number].middle =
        points[first].start / 2 + points[end - 1].start / 2 + points[end - 1].length / 2;
  }
  return stretches;
}

std::pair<double, std::string_view> time_unit(Duration span) {
  if (span > std::chrono::hours(3)) return {3600, "hours"};
  if (span > std::chrono::minutes(3)) return {60, "minutes"};
  return {1, "seconds"};
}

Chart chart_of(const Run& run, const Soak& soak) {
  const auto stretches = stretches_of(soak, chart_stretches);
  const auto [unit_seconds, unit] = time_unit(stretches.back().middle);
  LineChart lines{
      {fmt::format("Time ({})", unit)}, {"Rate (GB/s)"}, {}, link_ceiling(run, soak.gpu)};
  for (const Direction direction : both_directions) lines.series.push_back({words_for(direction)});
  for (const EventKind& kind : event_kinds) {
    lines.events.push_back({std::string(kind.name), kind.symbol});
  }
  for (const Stretch& stretch : stretches) {
    const double time = seconds_in(stretch.middle) / unit_seconds;
    for (std::size_t way = 0; way < stretch.rates.size(); ++way) {
      const Rates& rates = stretch.rates.at(way);
      if (rates.count == 0) continue;
      lines.series[way].points.push_back({time, rates.sum / rates.count});
      lines.series[way].lows.push_back({time, rates.lowest});
    }
    for (std::size_t kind = 0; kind < event_kinds.size(); ++kind) {
      if (stretch.events.at(kind)) lines.events[kind].times.push_back(time);
    }
  }
  std::erase_if(lines.series, [](const Series& series) { return series.points.empty(); });
  std::erase_if(lines.events, [](const Events& events) { return events.times.empty(); });
  return {gpu_text(soak.gpu) + ": mean rate, shaded down to the lowest", std::move(lines)};
}

// The lowest moment of each stretch, as a height from zero.
std::string rate_strip(const std::vector<Stretch>& stretches, std::size_t way) {
  static constexpr std::array heights{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  double highest = 0;
  double lowest = HUGE_VAL;
  for (const Stretch& stretch : stretches) {
    const Rates& rates = stretch.rates.at(way);
    if (rates.count > 0) highest = std::max(highest, rates.lowest);
    lowest = std::min(lowest, rates.lowest);
  }
  if (highest == 0) return unknown;
  std::string strip;
  for (const Stretch& stretch : stretches) {
    const Rates& rates = stretch.rates.at(way);
    const double level = std::clamp(rates.lowest / highest, 0.0, 1.0) * (heights.size() - 1);
    strip += rates.count == 0 ? " " : heights.at(std::lround(level));
  }
  return fmt::format("{} lowest {}", strip, to_string(Rate::from_gb_s(lowest)));
}

void add_strips(Listing& listing, const Soak& soak) {
  const auto stretches = stretches_of(soak, strip_stretches);
  const auto add_line = [&](const std::string& gpu, std::string_view label,
                            std::string_view strip) {
    listing.lines.push_back(fmt::format("{:<7}{:<4}{}", gpu, label, strip));
  };
  add_line(gpu_text(soak.gpu), name_of(Direction::h2d), rate_strip(stretches, 0));
  add_line("", name_of(Direction::d2h), rate_strip(stretches, 1));
  for (std::size_t kind = 0; kind < event_kinds.size(); ++kind) {
    const auto [symbol, name] = event_kinds.at(kind);
    std::string strip;
    for (const Stretch& stretch : stretches) strip += stretch.events.at(kind) ? symbol : '.';
    if (strip.find(symbol) != std::string::npos) add_line("", "", strip.append(" ").append(name));
  }
  const TimelinePoint& last = soak.timeline.back();
  const std::string start = to_string(soak.timeline.front().start);
  const std::string end = to_string(last.start + last.length);
  const std::size_t width = std::max(stretches.size(), start.size() + end.size() + 2);
  add_line("", "", start + std::string(width - start.size() - end.size(), ' ') + end);
}

}  // namespace

Figures timeline_figures(const Run& run) {
  Figures figures;
  for (const Soak& soak : run.soaks) {
    if (soak.timeline.empty()) continue;
    figures.charts.push_back(chart_of(run, soak));
    add_strips(figures.as_text, soak);
  }
  return figures;
}

}  // namespace pcie_bandwidth::formats::view
