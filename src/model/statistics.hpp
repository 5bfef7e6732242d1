#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "model/units.hpp"

namespace pcie_bandwidth {

// Repeats of one case differ by about this fraction, however steady each one's samples are.
inline constexpr double run_to_run_noise = 0.03;

inline constexpr double unhindered_share = 0.9;

std::optional<Rate> median(std::vector<Rate> samples);

// The value of nearest rank, so always one that was seen. `fraction` is in (0, 1].
template <typename Value>
std::optional<Value> percentile(std::vector<Value> values, double fraction) {
  if (values.empty()) return std::nullopt;
  const auto rank = static_cast<long>(std::ceil(fraction * static_cast<double>(values.size())));
  const auto chosen = values.begin() + std::max(rank, 1L) - 1;
  std::nth_element(values.begin(), chosen, values.end());
  return *chosen;
}

// The median distance of the samples from their median, as a fraction of that median. One
// outlier does not move it. Unknown for fewer than two samples.
std::optional<double> spread(const std::vector<Rate>& samples);

// The fraction by which the medians of two sets of samples can differ by chance: three standard
// errors, estimated from their spreads. Unknown if either spread is.
std::optional<double> noise_between(const std::vector<Rate>& one, const std::vector<Rate>& other);

// The fraction by which two readings of the same rate can differ: the noise between their samples,
// and at least that from run to run.
double chance_difference(const std::vector<Rate>& one, const std::vector<Rate>& other);

}  // namespace pcie_bandwidth
