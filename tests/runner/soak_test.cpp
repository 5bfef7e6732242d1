#include <gtest/gtest.h>

#include "commands/timeline.hpp"
#include "runner/simulation.hpp"

namespace pcie_bandwidth::runner {
namespace {

const Request soak{.command = Command::soak, .timeout = 1s, .duration = 5s};

TEST(Soak, SharingAnUplinkIsNoFault) {
  Simulation world(3);
  world.uplinks = {{{0, 1}, 56}};
  unsigned checkpoints = 0;
  world.observer.checkpoint = [&](const auto& so_far) {
    EXPECT_FALSE(so_far.complete);
    EXPECT_GT(so_far.soaks.at(0).verified, 0_B);
    ++checkpoints;
  };
  const auto run = world.run(soak);
  EXPECT_EQ(run.verdict, Verdict::pass);
  EXPECT_TRUE(run.soaks.at(0).slowed_by_others);
  EXPECT_FALSE(run.soaks.at(2).slowed_by_others);
  EXPECT_NEAR(Rate::of(run.soaks[2].verified, run.soaks[2].elapsed).gb_s(), 56, 0.2);
  EXPECT_NEAR(result_of(run, 2, Direction::d2h).rate->gb_s(), 56, 1e-3);
  EXPECT_EQ(checkpoints, 2U);
}

TEST(Soak, ADipStandsBesideItsRetrain) {
  Simulation world(1);
  const auto bad = [](Duration now) { return now > 2s && now < 3s; };
  world.gpus[0].link = [=](Duration now) { return LinkMode{5, bad(now) ? 4 : 16}; };
  world.gpus[0].factor = [=](Duration now, auto&) { return bad(now) ? 0.25 : 1; };
  const auto run = world.run(soak);
  const auto worst = std::ranges::min(run.soaks.at(0).timeline, {}, [](const TimelinePoint& point) {
    return point.h2d ? point.h2d->lowest.gb_s() : 99;
  });
  EXPECT_NEAR(worst.h2d->lowest.gb_s(), 14, 1e-3);
  EXPECT_EQ(worst.link.width, 4);
  EXPECT_EQ(alarms_of(run), std::vector{FindingCode::link_unstable});
}

TEST(Soak, TheOthersGoOnWhenOneHangs) {
  Simulation world(2);
  world.gpus[0].hangs_at = 2s;
  const auto run = world.run(soak);
  EXPECT_EQ(alarms_of(run), std::vector{FindingCode::gpu_hung});
  EXPECT_LT(run.soaks.at(0).elapsed, 2s);
  EXPECT_GE(run.soaks.at(1).elapsed, 5s);
}

TEST(Soak, PausesAreLeftOutAndNamed) {
  Simulation world(1);
  world.pauses = {{1s, 2s}, {3s, 12s}};
  const auto run = world.run(soak);
  EXPECT_EQ(run.verdict, Verdict::pass);
  EXPECT_NEAR(seconds_in(run.soaks.at(0).elapsed), 5, 0.1);
  EXPECT_GT(world.elapsed, 15s);
  EXPECT_NE(run.notes.at(0).find("suspended for"), std::string::npos);
}

TEST(Timeline, AWeekStaysBoundedAndKeepsItsWorstMoment) {
  commands::Timeline timeline(commands::timeline_points_for(8));
  constexpr Duration moment = 250ms;
  for (Duration start{}; start < 168h; start += moment) {
    const bool bad = start == 100h;
    timeline.add({.point = {start, moment, {}, {}, {5, bad ? 1 : 16}, bad ? 7 : 0, bad},
                  .h2d = {Bytes(bad ? 1'000'000 : 50'000'000), 1ms}});
  }
  const auto points = timeline.points();
  EXPECT_LE(points.size(), 1024U);
  EXPECT_EQ(points.back().start + points.back().length, 168h);
  const auto& worst = *std::ranges::find_if(points, &TimelinePoint::corrupt);
  EXPECT_EQ(worst.h2d->lowest, Rate::from_gb_s(1));
  EXPECT_NEAR(worst.h2d->mean.gb_s(), 50, 0.1);
  EXPECT_EQ(worst.link.width, 1);
  EXPECT_EQ(worst.errors, 7U);
  EXPECT_EQ(timeline.samples(Direction::h2d, 100).size(), 100U);
  EXPECT_TRUE(timeline.samples(Direction::d2h, 100).empty());
}

}  // namespace
}  // namespace pcie_bandwidth::runner
