#include "diagnose/judging.hpp"

namespace pcie_bandwidth::judging {
namespace {

TEST(NotGraded, CoversWhatDoesNotMoveAtThePcieRate) {
  for (const auto& [attachment, rate] :
       {std::pair{Attachment::nvlink_c2c, 350.0}, std::pair{Attachment::shared_memory, 9.0},
        std::pair{Attachment::encrypted, 4.0}}) {
    auto run = run_at({rate});
    run.gpus[0].attachment = attachment;
    EXPECT_EQ(judged(run), "ungraded: not-graded info");
    EXPECT_EQ(judged(run, {.min_rates = {gb_s(3)}}), "pass");
  }
}

TEST(NotGraded, CoversARuntimeThatCannotPin) {
  auto run = run_at({6});
  run.gpus[0].runtime = "rusticl";
  run.gpus[0].pins_memory = false;
  EXPECT_EQ(judged(run), "ungraded: not-graded info");
}

TEST(Verdict, IsNoPassWithoutEveryRate) {
  auto run = run_at({26});
  run.complete = false;
  EXPECT_EQ(judged(run), "ungraded");

  run = run_at({26});
  run.results[1].rate.reset();
  run.results[1].problem = Problem{ProblemKind::out_of_memory, "the card is full"};
  ASSERT_EQ(judged(run), "ungraded: not-graded info");
  EXPECT_TRUE(says(run.findings[0].message, "the card is full"));

  run.results.clear();
  EXPECT_EQ(judged(run), "ungraded");
  EXPECT_EQ(judged(run_at({})), "ungraded");
}

TEST(Verdict, FollowsWhatIsAllowed) {
  EXPECT_EQ(judged(run_at({10}), {.allowed = {FindingCode::slow_transfer}}),
            "pass: slow-transfer info");
}

TEST(Busy, IsNeverAFailureForTheRate) {
  auto run = run_at({5, 26});
  run.gpus[0].busy = true;
  EXPECT_EQ(judged(run, {.min_rates = {gb_s(20)}}), "warn: gpu-busy warn");
  EXPECT_EQ(judged(run, {.allowed = {FindingCode::gpu_busy}}), "ungraded: gpu-busy info");
}

TEST(Failure, FailsThatGpuAlone) {
  auto run = run_at({2, 26, 26});
  run.gpus[0].failure = Problem{ProblemKind::hung, "nothing finished in 30 s"};
  run.gpus[2].failure = Problem{ProblemKind::lost, "clFinish failed"};
  EXPECT_EQ(judged(run), "fail: gpu-hung fail, gpu-lost fail");
  EXPECT_EQ(run.gpus[1].verdict, Verdict::pass);
}

TEST(Corruption, TellsDirectionOffsetAndBytes) {
  auto run = run_at({26}, Command::latency);
  run.latencies = {{.corruption = Corruption{Direction::d2h, 4096_B, {0x0a, 0xff}, {0x0b, 0xff}}}};
  ASSERT_EQ(judged(run), "-: data-corruption fail");
  EXPECT_EQ(run.findings[0].direction, Direction::d2h);
  EXPECT_TRUE(says(run.findings[0].message, "offset 4096: expected 0a ff, found 0b ff"));

  run.results[0].corruption = Corruption{Direction::h2d, 8_B, {1}, {3}};
  ASSERT_EQ(judged(run), "-: data-corruption fail");
  EXPECT_EQ(run.findings[0].direction, std::nullopt);
}

Run on_node_one_of_two(double rate, const Placement& placement) {
  auto run = run_at({rate});
  run.host.nodes = {{.id = NodeId{0}, .cores = {CoreId{0}}},
                    {.id = NodeId{1}, .cores = {CoreId{1}}}};
  run.gpus[0].numa_node = NodeId{1};
  for (Result& result : run.results) result.key.placement = placement;
  return run;
}

TEST(RemoteMemory, WarnsUnlessAskedFor) {
  constexpr NodeId far{0};
  constexpr NodeId near{1};
  EXPECT_EQ(judged(on_node_one_of_two(26, {CoreId{1}, near, near})), "pass");
  EXPECT_EQ(judged(on_node_one_of_two(26, {CoreId{1}, near, std::nullopt})), "pass");
  EXPECT_EQ(judged(on_node_one_of_two(26, {CoreId{0}, far, far, true})), "pass");
  EXPECT_EQ(judged(on_node_one_of_two(26, {CoreId{0}, near, near})), "warn: remote-memory warn");
  EXPECT_EQ(judged(on_node_one_of_two(26, {CoreId{1}, near, far, true})),
            "warn: remote-memory warn");
}

TEST(RemoteMemory, IsNotBlamedOnTheLink) {
  EXPECT_EQ(judged(on_node_one_of_two(12, {CoreId{0}, NodeId{0}, NodeId{0}})),
            "warn: remote-memory warn, not-graded info");
}

TEST(RemoteMemory, NeedsANearerPlaceToExist) {
  auto run = on_node_one_of_two(26, {CoreId{0}, NodeId{0}, NodeId{0}});
  run.host.nodes[1] = {.id = NodeId{1}, .memory = 0_B};
  EXPECT_EQ(judged(run), "pass");
  run.host.nodes.pop_back();
  EXPECT_EQ(judged(run), "pass");
}

Run with_absent(UnavailableCause cause, GpuKind kind = GpuKind::discrete) {
  auto run = run_at({26});
  run.host.gpu_count = 1;
  run.gpus.push_back({.name = "A card",
                      .kind = kind,
                      .pci = PciAddress{.bus = 9},
                      .unavailable = UnavailableReason{cause, "it is away", "Fetch it."}});
  return run;
}

TEST(Missing, WarnsOnlyOfWhatNobodyHid) {
  using enum UnavailableCause;
  for (const auto cause : {no_kernel_driver, no_runtime, no_permission}) {
    EXPECT_EQ(judged(with_absent(cause)), "warn: gpu-missing warn");
    EXPECT_EQ(judged(with_absent(cause, GpuKind::integrated)), "pass: gpu-missing info");
  }
  for (const auto cause : {kept_for_vm, hidden_by_variable, hidden_by_container, mig}) {
    EXPECT_EQ(judged(with_absent(cause)), "pass: gpu-missing info");
  }
  EXPECT_EQ(judged(with_absent(not_a_gpu, GpuKind::accelerator)), "pass");
  EXPECT_EQ(judged(with_absent(exported)), "pass");
}

TEST(Missing, FailsOnceBelowTheExpectedCount) {
  auto run = with_absent(UnavailableCause::kept_for_vm);
  EXPECT_EQ(judged(run, {.gpu_count = 1}), "pass: gpu-missing info");
  ASSERT_EQ(judged(run, {.gpu_count = 2}), "fail: gpu-missing fail");
  EXPECT_EQ(run.findings[0].device, PciAddress{.bus = 9});
  run.gpus.pop_back();
  ASSERT_EQ(judged(run, {.gpu_count = 2}), "fail: gpu-missing fail");
  EXPECT_TRUE(says(run.findings[0].message, "offers 1 GPU, but --expect-gpus demands 2"));
}

}  // namespace
}  // namespace pcie_bandwidth::judging
