// Seeded trials of the rule for measuring, on a host whose rate steps between levels.

#include <gtest/gtest.h>

#include <iostream>

#include "commands/compare/compare.hpp"
#include "runner/simulation.hpp"

namespace pcie_bandwidth::runner {
namespace {

constexpr double true_gb_s = 48;

struct Conditions {
  double steps = 0.07;
  PortKind ports = PortKind::physical;
  double mark = 0.1;  // --min-rate, as a share of the true rate
  double level = 1;
};

Run trial(const Conditions& conditions, int seed) {
  Simulation world(1);
  world.ports = conditions.ports;
  world.gpus[0] = {.gb_s = true_gb_s * conditions.level,
                   .factor = stepping_levels(conditions.steps, seed)};
  return world.run({.command = Command::check,
                    .expectations = {.min_rates = {Rate::from_gb_s(true_gb_s * conditions.mark)}}});
}

// Over mirrored pairs of seeds, which cancel most of the levels' own noise.
double mean_over(int pairs, const std::function<double(int)>& figure) {
  double sum = 0;
  for (int seed = 1; seed <= pairs; ++seed) sum += figure(seed) + figure(-seed);
  const double mean = sum / (2 * pairs);
  std::cout << "  mean of " << 2 * pairs << " trials: " << mean << '\n';
  return mean;
}

double of_both_directions(const Run& run, const std::function<double(const Result&)>& figure) {
  return (figure(run.results.at(0)) + figure(run.results.at(1))) / 2;
}

const Conditions short_in_vm{.steps = 0.02, .ports = PortKind::hidden};
const Conditions long_on_metal{.mark = 1};

TEST(Trials, TheMarkDoesNotMoveTheRate) {
  // At 0.8 the pilot's choice is a toss-up, and at 1 the verdict is.
  for (const Conditions& conditions : {Conditions{.mark = 0.7},
                                       {.mark = 0.8},
                                       {.ports = PortKind::hidden, .mark = 0.8},
                                       {.mark = 0.77},
                                       {.mark = 0.9},
                                       {.ports = PortKind::hidden, .mark = 1}}) {
    const double mean = mean_over(60, [&](int seed) {
      return of_both_directions(trial(conditions, seed), [](const Result& result) {
        return result.rate->gb_s() / true_gb_s;
      });
    });
    EXPECT_NEAR(mean, 1, 0.01) << "with the mark at " << conditions.mark;
  }
}

TEST(Trials, ATenthFromTheMarkGetsTheRightVerdict) {
  const auto share_of = [](Verdict verdict, const Conditions& conditions) {
    return mean_over(100, [&](int seed) { return trial(conditions, seed).verdict == verdict; });
  };
  EXPECT_GE(share_of(Verdict::pass, {.mark = 1 / 1.1}), 0.98);
  EXPECT_GE(share_of(Verdict::fail, {.ports = PortKind::hidden, .mark = 1 / 0.9}), 0.98);
}

TEST(Trials, TheIntervalHoldsTheTrueRateAndAnUnchangedRunIsNoWorse) {
  for (const Conditions& conditions : {short_in_vm, long_on_metal}) {
    std::map<int, pcie_bandwidth::Run> runs;
    const double held = mean_over(150, [&](int seed) {
      return of_both_directions(runs[seed] = trial(conditions, seed), [](const Result& result) {
        return result.low->gb_s() <= true_gb_s && true_gb_s <= result.high->gb_s();
      });
    });
    EXPECT_GE(held, 0.9);
    // Of the rates alone: with the mark on the true rate, either verdict is a toss of a coin.
    const double worse = mean_over(150, [&](int seed) {
      return is_regression(
          commands::compare(runs.at(seed), runs.at(std::abs(seed) % 150 + 1), 0.05).gpus.at(0));
    });
    EXPECT_LE(worse, 0.02);
  }
}

TEST(Trials, OnASteadyHostCompareCatchesATenth) {
  const double caught = mean_over(50, [](int seed) {
    return is_regression(commands::compare(
        trial({.steps = 0.005}, seed), trial({.steps = 0.005, .level = 0.9}, seed + 1000), 0.05));
  });
  EXPECT_GE(caught, 0.98);
}

}  // namespace
}  // namespace pcie_bandwidth::runner
