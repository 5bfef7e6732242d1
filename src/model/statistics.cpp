#include "model/statistics.hpp"

namespace pcie_bandwidth {

std::optional<Rate> median(std::vector<Rate> samples) {
  if (samples.empty()) return std::nullopt;
  std::sort(samples.begin(), samples.end());
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) * 0.5;
}

std::optional<double> spread(const std::vector<Rate>& samples) {
  if (samples.size() < 2) return std::nullopt;
  const Rate middle = *median(samples);
  if (middle <= Rate{}) return std::nullopt;
  std::vector<Rate> distances;
  distances.reserve(samples.size());
  for (const Rate sample : samples) distances.push_back(std::max(sample - middle, middle - sample));
  return *median(std::move(distances)) / middle;
}

std::optional<double> noise_between(const std::vector<Rate>& one, const std::vector<Rate>& other) {
  const auto one_spread = spread(one);
  const auto other_spread = spread(other);
  if (!one_spread || !other_spread) return std::nullopt;
  // For normal noise, sigma is 1.4826 median distances, and a median's error 1.2533 sigma / sqrt n.
  const auto error = [](double distance, std::size_t count) {
    return 1.4826 * 1.2533 * distance / std::sqrt(static_cast<double>(count));
  };
  return 3 * std::hypot(error(*one_spread, one.size()), error(*other_spread, other.size()));
}

double chance_difference(const std::vector<Rate>& one, const std::vector<Rate>& other) {
  return std::max(run_to_run_noise, noise_between(one, other).value_or(0));
}

}  // namespace pcie_bandwidth
