#include "commands/report/fleet.hpp"

#include <gtest/gtest.h>

#include <random>

#include "saved_runs.hpp"

namespace pcie_bandwidth::commands::saved {
namespace {

using Texts = std::vector<std::string>;

std::vector<SavedRun> twins(unsigned hosts, unsigned gpus) {
  std::vector<SavedRun> runs;
  for (unsigned host = 0; host < hosts; ++host)
    runs.push_back(checked("n" + std::to_string(host), gpus));
  return runs;
}

Fleet survey(const std::vector<SavedRun>& runs) {
  std::vector<RunDigest> digests;
  digests.reserve(runs.size());
  for (const SavedRun& run : runs)
    digests.push_back(digest_of(run, std::to_string(digests.size())));
  return fleet_of(std::move(digests));
}

Texts findings_of(const std::vector<SavedRun>& runs) {
  Texts texts;
  for (const FleetHost& host : survey(runs).hosts) {
    for (const Finding& finding : host.findings) {
      texts.push_back(host.name + " " + std::string(name_of(finding.code)) + " " +
                      ranges_text(finding.gpus));
    }
  }
  return texts;
}

SavedRun failing(SavedRun run, unsigned gpu) {
  run.verdict = find_gpu(run, GpuIndex{gpu})->verdict = Verdict::fail;
  run.findings.push_back({FindingCode::data_corruption, Severity::fail, {GpuIndex{gpu}}});
  return run;
}

SavedRun later(SavedRun run) {
  run.host.time += std::chrono::hours(1);
  return run;
}

TEST(Fleet, PeersThatStayedInTheCacheMakeNoGpuOdd) {
  const auto beside_cached_peers = [](const std::vector<double>& rates) {
    auto runs = twins(9, 1);
    for (std::size_t host = 0; host < rates.size(); ++host) {
      set_rate(runs[host].results[1], rates[host]);
      runs[host].results[1].key.span = 128_MiB;
    }
    return findings_of(runs);
  };
  EXPECT_EQ(beside_cached_peers({18.4}), Texts{});
  EXPECT_EQ(beside_cached_peers({18.4, 18.5, 18.6}), Texts{});
  EXPECT_EQ(beside_cached_peers({12.5}), Texts{"n0 odd-one-out 0"});
  EXPECT_EQ(beside_cached_peers({18.4, 25, 25}), Texts{"n0 odd-one-out 0"});
}

TEST(Fleet, ASweepCountsAtASizeBeyondTheCache) {
  SavedRun sweep = measured("a", 1, 25);
  Result large = sweep.results[1];
  large.key.size = 256_MiB;
  set_rate(large, 19);
  sweep.results.push_back(large);
  EXPECT_EQ(survey({sweep}).hosts.at(0).gpus.at(0).d2h->rate, Rate::from_gb_s(19));
}

TEST(Fleet, OneSlowGpuIsTheOnlyOutlierHoweverTheFleetScatters) {
  for (const double scatter : {0.0, 0.02, 0.04}) {
    std::mt19937 random(1);
    auto runs = twins(200, 8);
    for (SavedRun& run : runs) {
      for (Result& result : run.results) {
        set_rate(result, 25 * (1 + scatter * std::normal_distribution()(random)));
      }
    }
    set_rate(runs[77].results[7], 18);
    EXPECT_EQ(findings_of(runs), Texts{"n77 odd-one-out 3"}) << scatter;
  }
}

TEST(Fleet, TheFindingHasTheNumbers) {
  auto runs = twins(3, 1);
  set_rate(runs[2].results[1], 20);
  const Finding finding = survey(runs).hosts.at(0).findings.at(0);
  EXPECT_EQ(finding.message,
            "GPU 0 moves 20.0 GB/s d2h, 20% below the median of 3 Card (25.0 GB/s).");
  EXPECT_EQ(finding.direction, Direction::d2h);
}

TEST(Fleet, FailingHostsComeFirstThenOutliers) {
  auto runs = twins(5, 2);
  runs[4] = failing(runs[4], 0);
  runs[3] = checked("n3", 1);
  runs[2].gpus[1].link.mode.width = 8;
  EXPECT_EQ(findings_of(runs),
            (Texts{"n4 data-corruption 0", "n2 link-degraded 1", "n3 gpu-missing "}));
  EXPECT_EQ(survey(runs).verdict, Verdict::fail);
  EXPECT_EQ(survey(runs).hosts.at(3).name, "n0");
}

TEST(Fleet, OnlyLikeIsComparedWithLike) {
  auto runs = twins(12, 2);
  for (unsigned host = 0; host < 7; ++host) set_rate(runs[host].results[0], 5);
  runs[0].gpus[0].name = "Older card";
  runs[1].gpus[0].busy = true;
  runs[2].results[0].key.alongside = {GpuIndex{1}};
  runs[3].results[0].key.placement.memory_node = NodeId{1};
  runs[4].results[0].key.memory = Memory::pageable;
  runs[5].command = Command::measure;
  runs[5].verdict.reset();
  runs[5].results[0].key.size = 4_KiB;
  runs[6].soaks = {{.slowed_by_others = true}};
  runs[7].gpus[0].link = {.mode = {1, 16}, .under_load = false};
  pass_over(runs[8], 1);
  runs[9] = checked("n9", 1);
  runs[9].host.cpu = "A smaller machine";
  EXPECT_EQ(findings_of(runs), Texts{});
}

TEST(Fleet, ASlotThatIsNarrowEverywhereWasBuiltSo) {
  auto runs = twins(4, 3);
  for (SavedRun& run : runs) {
    run.gpus[2].link.mode.width = 4;
    set_rate(run.results[4], 6);
  }
  EXPECT_EQ(findings_of(runs), Texts{});
  set_rate(runs[1].results[4], 3);
  EXPECT_EQ(findings_of(runs), Texts{"n1 odd-one-out 2"});
}

TEST(Fleet, AnIntegratedGpuIsNotCounted) {
  auto runs = twins(3, 2);
  for (SavedRun& run : runs) run.host.gpu_count = 2;
  runs[0].unchosen_gpus = runs[1].unchosen_gpus = {PciAddress{}};
  EXPECT_EQ(findings_of(runs), Texts{});
}

TEST(Fleet, AMendedMachineStopsFailing) {
  const auto healthy = checked("a", 2);
  EXPECT_EQ(findings_of({later(healthy), failing(healthy, 0)}), Texts{});
  EXPECT_EQ(survey({failing(healthy, 0), later(healthy)}).verdict, Verdict::pass);
  EXPECT_EQ(survey({healthy, later(failing(healthy, 0))}).verdict, Verdict::fail);
}

TEST(Fleet, OnlyARunOfTheSameCommandAndGpuClearsAFailure) {
  const auto broken = failing(checked("a", 2), 0);
  auto of_other_gpu = later(checked("a", 2));
  auto cut_short = of_other_gpu;
  pass_over(of_other_gpu, 0);
  cut_short.complete = false;
  for (const SavedRun& newer : {later(measured("a", 2)), of_other_gpu, cut_short}) {
    EXPECT_EQ(findings_of({broken, newer}), Texts{"a data-corruption 0"});
    EXPECT_EQ(survey({broken, newer}).hosts.at(0).gpus.size(), 2);
  }
}

TEST(Fleet, AReplacedCardTakesItsFailureAlong) {
  auto newer = later(measured("a", 1));
  newer.gpus[0].uuid = "another";
  EXPECT_EQ(findings_of({failing(checked("a", 1), 0), newer}), Texts{});
}

TEST(Fleet, ACardThatIsBackIsNotMissing) {
  auto before = measured("a", 1);
  before.findings = {{FindingCode::gpu_missing, Severity::warn, {}, PciAddress{0, 2}}};
  EXPECT_EQ(findings_of({before, later(checked("a", 1))}), Texts{"a gpu-missing "});
  EXPECT_EQ(findings_of({before, later(checked("a", 2))}), Texts{});
}

TEST(Fleet, ANewerTopologyKeepsTheRatesAndTheLoadedLink) {
  auto idle = later(measured("a", 2));
  idle.command = Command::topology;
  idle.results.clear();
  for (Gpu& gpu : idle.gpus) gpu.link = {.mode = {1, 16}};
  const Rate rate = Rate::from_gb_s(25);
  EXPECT_EQ(survey({checked("a", 2), idle}).hosts.at(0).rows,
            (std::vector<FleetRow>{{"Card", 2, {4, 16}, rate, rate}}));
}

TEST(Fleet, ARunCutShortIsNoPass) {
  auto runs = twins(2, 1);
  runs[1].complete = false;
  EXPECT_EQ(survey(runs).hosts.at(0).name, "n1");
  EXPECT_EQ(survey(runs).verdict, Verdict::ungraded);
}

TEST(Fleet, KeepsTheBestTuningOfEachModel) {
  auto runs = twins(3, 1);
  for (const unsigned host : {0U, 1U, 2U}) {
    const Rate staged = Rate::from_gb_s(host == 1 ? 20 : 10);
    runs[host].own.edit<std::vector<Tuning>>() = {
        {.directions = {{.staging = Staging{host + 1}, .staged = staged}}}};
  }
  const auto tunings = survey(runs).tunings;
  EXPECT_EQ(
      tunings,
      (std::vector<ModelTuning>{{"Card", "n1", 3, runs[1].own.edit<std::vector<Tuning>>()[0]}}));
}

TEST(Fleet, NotesAreCountedAndBounded) {
  auto runs = twins(30, 1);
  for (SavedRun& run : runs) run.notes = {*run.host.name, "This is memory."};
  const Texts notes = survey(runs).notes;
  EXPECT_EQ(notes.at(0), "In 30 of 30 runs: This is memory.");
  EXPECT_EQ(notes.size(), 11);
}

}  // namespace
}  // namespace pcie_bandwidth::commands::saved
