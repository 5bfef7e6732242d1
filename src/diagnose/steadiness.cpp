#include "diagnose/steadiness.hpp"

#include <algorithm>

#include "diagnose/thresholds.hpp"
#include "model/statistics.hpp"

namespace pcie_bandwidth::diagnose {
namespace {

struct Dips {
  Swings swings;
  std::size_t low_stretches = 0;
};

Dips dips_in(const std::vector<RateRange>& stretches) {
  if (stretches.empty()) return {};
  std::vector<Rate> peaks(stretches.size());
  std::ranges::transform(stretches, peaks.begin(), &RateRange::highest);
  const Rate usual = *percentile(peaks, threshold::usual_level);

  Dips dips{.swings = {.lowest = usual, .highest = std::ranges::max(peaks)}};
  bool up = false;  // a slow start is no fall
  for (const RateRange& stretch : stretches) {
    const bool low = stretch.lowest < usual * threshold::dip_begins;
    dips.swings.lowest = std::min(dips.swings.lowest, stretch.lowest);
    if (low) ++dips.low_stretches;
    if (low && up) {
      ++dips.swings.falls;
      up = false;
    } else if (stretch.highest >= usual * threshold::dip_ends) {
      up = true;
    }
  }
  return dips;
}

Dips dips_in(const std::vector<Rate>& samples) {
  std::vector<RateRange> stretches;
  stretches.reserve(samples.size());
  for (const Rate sample : samples) stretches.push_back({sample, sample, sample});
  return dips_in(stretches);
}

double share(std::size_t part, std::size_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

bool has_dip(const std::vector<Rate>& samples) {
  return !samples.empty() &&
         share(dips_in(samples).low_stretches, samples.size()) >= threshold::doubtful_dips;
}

std::optional<Swings> swings_in(const Result& result) {
  Dips all = dips_in(result.samples);
  const bool kept_reading_dips = all.low_stretches > 1;
  std::size_t samples = result.samples.size();
  std::size_t others_that_dip = 0;
  for (const Reading& reading : result.other_readings) {
    // The brief reading that raised the doubt is no evidence for it.
    if (reading.samples.size() < result.samples.size()) continue;
    samples += reading.samples.size();
    const Dips dips = dips_in(reading.samples);
    if (dips.low_stretches < 2) continue;
    ++others_that_dip;
    all.low_stretches += dips.low_stretches;
    all.swings = {all.swings.falls + dips.swings.falls,
                  std::min(all.swings.lowest, dips.swings.lowest),
                  std::max(all.swings.highest, dips.swings.highest)};
  }
  // One bad reading among steady ones is a passing disturbance, or a pinning method's quirk.
  if (all.swings.falls < 2 || (!kept_reading_dips && others_that_dip < 2)) return std::nullopt;
  if (share(all.low_stretches, samples) <= threshold::alarming_dips) return std::nullopt;
  return all.swings;
}

std::optional<Swings> swings_in(const Soak& soak, Direction direction) {
  std::vector<RateRange> stretches;
  for (const TimelinePoint& point : soak.timeline) {
    if (const auto& rates = direction == Direction::h2d ? point.h2d : point.d2h) {
      stretches.push_back(*rates);
    }
  }
  const Swings swings = dips_in(stretches).swings;
  return swings.falls < 2 ? std::nullopt : std::optional(swings);
}

}  // namespace pcie_bandwidth::diagnose
