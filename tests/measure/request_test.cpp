#include <gtest/gtest.h>

#include "measure/simulation.hpp"
#include "pcie_bandwidth/measure/inventory.hpp"
#include "pcie_bandwidth/model/errors.hpp"

namespace pcie_bandwidth::measure {
namespace {

void expect_refusal(Simulation& world, const Request& request, const std::string& words) {
  try {
    world.run(request);
    ADD_FAILURE() << "not refused: " << words;
  } catch (const BadRequest& error) {
    EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
    EXPECT_EQ(world.streams_opened, 0U);
  }
}

TEST(Request, IsRefusedBeforeAnythingIsAllocated) {
  const std::vector<std::pair<Request, std::string>> cases{
      {{.gpus = {GpuIndex(2)}}, "no GPU 2; choose from 0 (0000:01:00.0), 1 (0000:02:00.0)"},
      {{.gpus = {GpuIndex(1), PciAddress{.bus = 2}}}, "listed twice"},
      {{.cores = {CoreId(9)}}, "no core 9; the allowed cores are 0-3"},
      {{.all_gpus = true, .cores = {CoreId(0)}}, "-c lists 1 core for 2 GPUs"},
      {{.memory_nodes = {NodeId(1)}}, "no NUMA node 1"},
      {{.size_count = 8}, "the largest that fits is -s 7"},
      {{.size_count = 64}, "the largest that fits is -s 7"},
      {{.max_size = 17_GiB}, "at most 16 GiB"},
      {{.memories = {Memory::pageable}, .engines = {Engine::kernel}}, "pageable"},
  };
  for (const auto& [request, words] : cases) {
    Simulation world(2);
    expect_refusal(world, request, words);
  }
}

TEST(Request, MustFitTheHostWithAllItsBuffers) {
  Simulation world(2);
  world.memory_limit = {3_GiB, "the cgroup"};
  expect_refusal(world, {.all_gpus = true, .size_count = 3, .flows = {Flow::bidir}},
                 "the cgroup allows transfers of at most 768 MiB; the largest that fits is -s 2");
}

TEST(Seats, AreDistinctCoresOnEachGpusNodeWhileTheyLast) {
  Simulation world(4);
  world.nodes = {Simulation::node(0, {0, 1}), Simulation::node(1, {8, 9})};
  for (const unsigned gpu : {0, 1, 2}) world.gpus[gpu].node = NodeId(1);
  const auto run = world.run({.all_gpus = true, .size_count = 1});
  std::vector<unsigned> cores;
  cores.reserve(run.results.size());
  for (const Result& result : run.results) cores.push_back(number_of(result.placement.core));
  EXPECT_EQ(cores, (std::vector<unsigned>{8, 9, 8, 0}));
  EXPECT_EQ(result_of(run, 0).placement.memory_node, NodeId(1));
}

TEST(Seats, AGrantFarFromTheGpuIsUsedAndReported) {
  Simulation world(1);
  world.nodes = {Simulation::node(0, {0, 1}), Simulation::node(1, {8, 9})};
  world.nodes[0].allowed_cores.clear();
  const auto run = world.run({.size_count = 1});
  EXPECT_EQ(result_of(run, 0).placement.core, CoreId(8));
  EXPECT_EQ(alarms_of(run), std::vector{FindingCode::remote_memory});
}

Offer offer(unsigned platform, std::optional<PciAddress> pci, bool pins_memory = true) {
  return {.gpu = {.vendor = "AMD", .pci = pci}, .platform = platform, .pins_memory = pins_memory};
}

TEST(Cards, OneOnTwoPlatformsCountsOnceUnderTheRuntimeThatPins) {
  const auto cards = each_card_once({offer(0, PciAddress{.bus = 3}, false),
                                     offer(1, PciAddress{.bus = 3}), offer(2, std::nullopt)},
                                    {false, true, false});
  ASSERT_EQ(cards.size(), 1U);
  EXPECT_EQ(cards[0].platform, 1U);
  EXPECT_EQ(cards[0].gpu.index, GpuIndex(0));
}

TEST(Cards, ThoseThatShareADomainlessAddressStayApart) {
  EXPECT_EQ(each_card_once(std::vector(4, offer(0, PciAddress{})), std::vector(4, true)).size(),
            4U);
}

}  // namespace
}  // namespace pcie_bandwidth::measure
