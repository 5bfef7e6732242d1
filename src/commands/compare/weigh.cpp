#include <algorithm>
#include <cmath>

#include "commands/compare/parts.hpp"
#include "diagnose/thresholds.hpp"
#include "stats/compare.hpp"

namespace pcie_bandwidth::commands {

using namespace diagnose;

namespace {

double change_between(const Figure& before, const Figure& after) {
  if (const auto* rate = std::get_if<Rate>(&before)) return std::get<Rate>(after) / *rate - 1;
  return seconds_in(std::get<Duration>(after)) / seconds_in(std::get<Duration>(before)) - 1;
}

std::string_view why_unsure(const Measured& before, const Measured& after, double tolerance) {
  const auto scatter = [](const Measured& measured) {
    const auto estimate = stats::estimate(measured.speeds);
    return estimate ? stats::uncertainty(*estimate) : std::nullopt;
  };
  const auto has_interval = [](const Measured& one) { return one.speed && one.speed->interval; };
  if (!has_interval(before) || !has_interval(after)) return "one sample does not show the noise";
  return std::max(scatter(before), scatter(after)) > tolerance
             ? "the samples are too scattered; measure for longer"
             : "unchanged runs can differ by this much";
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
  compared.change = change_between(*before.figure, *after.figure);
  const auto& old_speed = before.speed;
  const auto& new_speed = after.speed;
  auto relation = stats::Relation::unsure;
  compared.margin = tolerance;
  if (old_speed && new_speed) {
    relation = stats::compare(*new_speed, *old_speed, tolerance);
    compared.margin = tolerance + stats::chance_between(*new_speed, *old_speed).value_or(0);
  }
  if (relation == stats::Relation::same ||
      (before.figure == after.figure && before.speeds == after.speeds)) {
    compared.outcome = Outcome::same;
  } else if (relation == stats::Relation::unsure) {
    compared.reason = why_unsure(before, after, tolerance);
  } else if (const auto unfair = unfairness(before, after)) {
    compared.reason = unfair;
  } else {
    compared.outcome = relation == stats::Relation::above ? Outcome::better : Outcome::worse;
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
