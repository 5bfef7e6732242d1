#include <gtest/gtest.h>

#include <cmath>

#include "runner/simulation.hpp"

namespace pcie_bandwidth::runner {
namespace {

const Request check{.command = Command::check};

TEST(Check, AHealthyGpuIsMeasuredOnceAndAlone) {
  Simulation world(2);
  world.uplinks = {{{0, 1}, 56}};
  const auto run = world.run(check);
  EXPECT_EQ(run.verdict, Verdict::pass);
  ASSERT_EQ(run.results.size(), 4U);
  for (const Result& result : run.results) {
    EXPECT_NEAR(result.rate->gb_s(), 56, 1e-3);
    EXPECT_TRUE(result.other_readings.empty());
  }
}

TEST(Check, MinSizeRaisesItsTransfers) {
  const auto run = Simulation(1).run({.command = Command::check, .min_size = 512_MiB});
  EXPECT_EQ(result_of(run, 0, Direction::h2d).key.size, 512_MiB);
  EXPECT_EQ(result_of(run, 0, Direction::d2h).key.size, 512_MiB);
}

TEST(Check, OneSlowReadingIsMeasuredAgain) {
  Simulation world(1);
  world.gpus[0].factor = [](Duration now, auto&) { return now < 300ms ? 0.4 : 1; };
  const auto run = world.run(check);
  EXPECT_EQ(run.verdict, Verdict::pass);
  EXPECT_LT(result_of(run, 0).other_readings.at(0).rate.gb_s(), 30);
}

TEST(Check, ADriversQuirkIsNotBlamedOnTheLink) {
  Simulation world(1);
  world.gpus[0].factor = [](auto, auto& spec) {
    return spec.host.pinning == Pinning::driver ? 1 : 0.3;
  };
  const auto run = world.run(check);
  EXPECT_EQ(run.verdict, Verdict::pass);
  EXPECT_EQ(result_of(run, 0).key.pinning, Pinning::driver);
  EXPECT_EQ(run.notes.size(), 2U);
}

// The rate ripples by `ripple` around 41 GB/s, and is `gain` times that with the driver's pinning.
Run check_with_ripple(double ripple, double gain) {
  Simulation world(1);
  world.gpus[0].gb_s = 41;
  world.gpus[0].factor = [=](Duration now, auto& spec) {
    return (1 + ripple * std::sin(now / 4.0ms)) * (spec.host.pinning == Pinning::driver ? gain : 1);
  };
  return world.run(check);
}

TEST(Check, ASecondReadingDoesNotTurnScatterIntoSpeed) {
  const auto run = check_with_ripple(0.06, 1.05);
  const Result& result = result_of(run, 0);
  EXPECT_GT(result.other_readings.at(0).rate, *result.rate * 1.03);
  EXPECT_EQ(result.key.pinning, Pinning::own);
  EXPECT_NEAR(result.rate->gb_s(), 41, 1);
}

TEST(Check, ASecondReadingCountsWhenScatterCannotExplainIt) {
  EXPECT_EQ(result_of(check_with_ripple(0, 1.05), 0).key.pinning, Pinning::driver);
  EXPECT_EQ(result_of(check_with_ripple(0.06, 1.25), 0).key.pinning, Pinning::driver);
}

// The rate steps between two levels 8% apart, and is `gain` times that with the driver's pinning.
Run check_with_wander(PortKind ports, double gain) {
  Simulation world(1);
  world.ports = ports;
  world.gpus[0].gb_s = 40;
  world.gpus[0].factor = [=](Duration now, auto& spec) {
    return (now % 64ms < 20ms ? 0.92 : 1) * (spec.host.pinning == Pinning::driver ? gain : 1);
  };
  return world.run(check);
}

TEST(Check, ASecondReadingDoesNotTurnAVmsWanderIntoSpeed) {
  EXPECT_EQ(result_of(check_with_wander(PortKind::physical, 1.08), 0).key.pinning, Pinning::driver);
  EXPECT_EQ(result_of(check_with_wander(PortKind::hidden, 1.08), 0).key.pinning, Pinning::own);
  EXPECT_EQ(result_of(check_with_wander(PortKind::hidden, 1.3), 0).key.pinning, Pinning::driver);
}

TEST(Check, ASwingingRateDoesNotPassByLuck) {
  for (const Duration period : {100ms, 150ms, 200ms}) {
    for (Duration phase{}; phase < period; phase += period / 8) {
      Simulation world(1);
      world.gpus[0].factor = [=](Duration now, auto&) {
        return (now + phase) % period < period / 2 ? 0.54 : 1;
      };
      EXPECT_EQ(std::ranges::count(alarms_of(world.run(check)), FindingCode::unsteady_rate), 1)
          << to_string(phase) << " into " << to_string(period);
    }
  }
}

TEST(Check, AGen1x1RiserTakesUnderTenSeconds) {
  for (const double gb_s : {0.07, 0.11, 0.2, 0.22}) {
    Simulation world(1);
    world.gpus[0].gb_s = gb_s;
    world.gpus[0].link = [](auto) { return LinkMode{1, 1}; };
    const auto run = world.run(check);
    EXPECT_EQ(run.verdict, Verdict::fail);
    EXPECT_LT(world.elapsed, 10s) << gb_s;
  }
}

TEST(Check, ASkippedGpuIsNotTouched) {
  Simulation world(2);
  world.gpus[1].busy = true;
  const auto run = world.run({.command = Command::check, .skip_busy = true});
  EXPECT_FALSE(world.moved.contains(1));
  EXPECT_TRUE(run.gpus.at(1).skipped);
  EXPECT_EQ(run.gpus.at(0).verdict, Verdict::pass);
}

}  // namespace
}  // namespace pcie_bandwidth::runner
