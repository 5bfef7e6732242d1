#include <algorithm>
#include <cmath>

#include "commands/compare/parts.hpp"
#include "diagnose/thresholds.hpp"
#include "model/statistics.hpp"

namespace pcie_bandwidth::commands {

using namespace diagnose;

namespace {

// Short copies and pageable memory vary between runs with clocks, caches and neighbours, by more
// than the samples of any one run show.
constexpr double jitter_allowance = 0.10;
// Noise that could hide a tenth of the rate forbids calling two figures the same.
constexpr double most_noise_for_same = 0.10;
// Two sets of this many samples fail to overlap by chance once in 126 times.
constexpr std::size_t fewest_samples_to_rank = 5;

double change_between(const Figure& before, const Figure& after) {
  if (const auto* rate = std::get_if<Rate>(&before)) return std::get<Rate>(after) / *rate - 1;
  return seconds_in(std::get<Duration>(after)) / seconds_in(std::get<Duration>(before)) - 1;
}

bool lie_apart(const std::vector<Rate>& one, const std::vector<Rate>& other) {
  return std::min(one.size(), other.size()) >= fewest_samples_to_rank &&
         (std::ranges::max(one) < std::ranges::min(other) ||
          std::ranges::max(other) < std::ranges::min(one));
}

// A machine whose samples scatter also drifts from run to run. A steady one gets no allowance,
// unless it is a VM: there a whole run can lie within one spell of the host.
double drift_allowance(const Measured& before, const Measured& after) {
  if (before.jittery || after.jittery) return jitter_allowance;
  if (before.passed_through || after.passed_through) return run_to_run_noise;
  const double spreads = spread(before.speeds).value_or(0) + spread(after.speeds).value_or(0);
  return std::min(run_to_run_noise, 3 * spreads);
}

bool cache_explains_lead(const Measured& one, const Measured& other) {
  if (!one.may_be_cached || other.may_be_cached) return false;
  const double gain = std::get<Rate>(*one.figure) / std::get<Rate>(*other.figure);
  return gain > 1 && gain <= threshold::most_gain_from_cache;
}

// Why a real difference might still say nothing about the machine.
std::optional<std::string_view> unfairness(const Measured& before, const Measured& after) {
  if (before.doubt || after.doubt) return after.doubt ? after.doubt : before.doubt;
  if (before.copying != after.copying) return "another number of GPUs was copying";
  if ((before.command == Command::soak) != (after.command == Command::soak)) {
    return "only one of the runs is a soak";
  }
  if (cache_explains_lead(before, after) || cache_explains_lead(after, before)) {
    return "the faster run's buffer may have stayed in the CPU's cache; measure it again";
  }
  return std::nullopt;
}

void weigh_figures(ComparedCase& compared, const Measured& before, const Measured& after,
                   double tolerance) {
  const double change = change_between(*before.figure, *after.figure);
  const double allowed = tolerance + drift_allowance(before, after);
  const auto noise = lie_apart(before.speeds, after.speeds)
                         ? std::optional(0.0)
                         : noise_between(before.speeds, after.speeds);
  const double wander = before.wander + after.wander;
  const bool steady = std::max(noise.value_or(0), wander) <= std::max(allowed, most_noise_for_same);
  compared.change = change;
  compared.margin = std::max(allowed + wander, noise.value_or(0));
  if (std::abs(change) <= tolerance && (steady || before.speeds == after.speeds)) {
    compared.outcome = Outcome::same;
  } else if (!noise) {
    compared.reason = "one sample does not show the noise";
  } else if (std::abs(change) <= *compared.margin) {
    if (*noise > allowed) {
      compared.reason = "the samples are too scattered";
    } else if (!steady || std::abs(change) > allowed) {
      compared.reason = "the rate wandered, as it does on a shared host; measure for longer";
    } else {
      compared.reason = "unchanged runs can differ by this much";
    }
  } else if (const auto unfair = unfairness(before, after)) {
    compared.reason = unfair;
  } else {
    const bool faster = (change > 0) == std::holds_alternative<Rate>(*before.figure);
    compared.outcome = faster ? Outcome::better : Outcome::worse;
  }
}

}  // namespace

ComparedCase weigh(const Measured& before, const Measured& after, double tolerance) {
  ComparedCase compared{.name = after.name, .before = before.figure, .after = after.figure};
  if (before.figure && after.figure) {
    weigh_figures(compared, before, after, tolerance);
  } else {
    const auto& problem = after.figure ? before.problem : after.problem;
    compared.reason = problem ? problem->message : "one run has no number";
    if (before.figure && problem && ends_gpu(problem->kind)) compared.outcome = Outcome::worse;
  }
  if (after.corrupt) {
    if (!before.corrupt) compared.outcome = Outcome::worse;
    compared.reason = "the data arrived damaged";
  }
  return compared;
}

}  // namespace pcie_bandwidth::commands
