#include <gtest/gtest.h>

#include <thread>

#include "topology/fake_sysfs.hpp"
#include "topology/topology.hpp"

namespace pcie_bandwidth::fake {
namespace {

// The calls that a survey does not make. tests/e2e/test_hardware_facts.py has the others.
struct StandInNvml : testing::Test {
  void SetUp() override {
    setenv("FAKE_MACHINE_NVML", (sys.path() / "nvml").c_str(), 1);
    const auto library =
        std::filesystem::read_symlink("/proc/self/exe").parent_path() / "layer/libnvidia-ml.so.1";
    ASSERT_TRUE(exists(library)) << "build test_nvml";
    answer("Serial", "1");
    bus = topology::open_bus(sys.path(), {}, library);
  }

  void answer(const std::string& query, std::string_view text) const {
    sys.write("nvml/" + to_string(gpu) + '/' + query, text);
  }

  Sysfs sys;
  PciAddress gpu = sys.add_gpu({}, {gen4x16}, {gen4x16});
  std::shared_ptr<const Bus> bus;
};

TEST_F(StandInNvml, AProcessThatComesAfterOursMakesTheGpuBusy) {
  answer("ComputeRunningProcess.later", "0 2 4000001");
  EXPECT_EQ(bus->busy(gpu), false);
  EXPECT_EQ(bus->busy(gpu), false);
  EXPECT_EQ(bus->busy(gpu), true);
}

TEST_F(StandInNvml, TrafficHasItsDirection) {
  EXPECT_EQ(bus->traffic(gpu), std::nullopt);
  EXPECT_FALSE(bus->traffic_counters(gpu));
  answer("OtherTraffic.0", "0");
  answer("OtherTraffic.1", "2e6");
  EXPECT_EQ(bus->traffic(gpu), (LinkTraffic{.to_gpu = Rate::from_gb_s(0.002)}));

  const auto before = bus->traffic_counters(gpu).value();
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  const auto after = bus->traffic_counters(gpu).value();
  EXPECT_GE(bytes_between(before.to_gpu, after.to_gpu), 3999_B);
  EXPECT_EQ(bytes_between(before.from_gpu, after.from_gpu), 0_B);
}

TEST_F(StandInNvml, OurOwnCopiesAreCountedAcrossAWrap) {
  for (const auto* query : {"OtherTraffic.0", "OtherTraffic.1", "LedgerDevice"}) answer(query, "0");
  sys.write("ledger", "bytes 0 d2h own 3900000000  \nbytes 1 h2d own 5000  \n");
  const auto before = bus->traffic_counters(gpu).value();
  sys.write("ledger", "bytes 0 d2h own 4900000000  \nbytes 1 h2d own 9000  \n");
  const auto after = bus->traffic_counters(gpu).value();
  EXPECT_LT(after.from_gpu, before.from_gpu);
  EXPECT_NEAR(static_cast<double>(bytes_between(before.from_gpu, after.from_gpu).count()), 1.085e9,
              2);
  EXPECT_EQ(bytes_between(before.to_gpu, after.to_gpu), 0_B);
}

TEST_F(StandInNvml, WatchingAsksNothingAboutAGpuThatCanSuspend) {
  const auto asked = sys.path() / "nvml" / to_string(gpu) / "asked";
  sys.set(gpu, "power/control", "auto");
  sys.set(gpu, "power/runtime_suspended_time", "5000");
  for (const auto* status : {"suspended", "active"}) {
    sys.set(gpu, "power/runtime_status", status);
    bus->list_cards();
    bus->peek_link(gpu);
    bus->traffic(gpu);
    bus->fell_off_bus(gpu);
    EXPECT_FALSE(exists(asked)) << status;
  }
  bus->read_link(gpu);
  EXPECT_TRUE(exists(asked));
}

TEST_F(StandInNvml, NvlinksAreListedUpOrDown) {
  EXPECT_TRUE(bus->peer_links(gpu).empty());
  for (const auto& [query, text] : {std::pair{"Field91.0", "3"},
                                    {"NvLinkState.0", "1"},
                                    {"NvLinkVersion.0", "6"},
                                    {"NvLinkRemoteDeviceType.0", "0"},
                                    {"NvLinkRemotePciInfo.0", "00000000:3B:00.0"},
                                    {"Field164.0", "26562"},
                                    {"Field161.0", "4"},
                                    {"Field163.0", "9"},
                                    {"NvLinkState.1", "1"},
                                    {"NvLinkRemoteDeviceType.1", "2"},
                                    {"NvLinkRemotePciInfo.1", "FFFFFFFF:FF:FF.0"},
                                    {"Field90.1", "25000"},
                                    {"NvLinkState.2", "0"},
                                    {"NvLinkState.3", "0"}}) {
    answer(query, text);
  }
  const std::vector<PeerLink> expected{
      {.number = 0,
       .generation = 4,
       .rate = Rate::from_gb_s(26.562),
       .remote_kind = PeerLinkEnd::gpu,
       .remote = PciAddress{.bus = 0x3b},
       .error_total = 9},
      {.number = 1, .rate = Rate::from_gb_s(25), .remote_kind = PeerLinkEnd::nvswitch},
      {.number = 2, .active = false}};
  EXPECT_EQ(bus->peer_links(gpu), expected);
}

TEST_F(StandInNvml, SaysWhyThereIsNoDirectAccess) {
  const auto peer = sys.add_gpu({}, {}, {});
  answer("P2PStatus", "4");
  EXPECT_EQ(bus->peer_status(gpu, peer), std::nullopt);
  sys.write("nvml/" + to_string(peer) + "/P2PStatus", "6");
  EXPECT_EQ(bus->peer_status(gpu, peer), PeerStatus::disabled_by_setting);
  EXPECT_EQ(bus->peer_status(peer, gpu), std::nullopt);
}

TEST_F(StandInNvml, AFabricIsReadyOnlyIfItsSetUpSucceeded) {
  answer("GpuFabricInfo", "0 0");
  EXPECT_EQ(bus->fabric(gpu), std::nullopt);
  answer("GpuFabricInfo", "3 0");
  EXPECT_EQ(bus->fabric(gpu), FabricState::ready);
  answer("GpuFabricInfo", "3 999");
  EXPECT_EQ(bus->fabric(gpu), FabricState::failed);
}

}  // namespace
}  // namespace pcie_bandwidth::fake
