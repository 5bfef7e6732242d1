#include <random>

#include "diagnose/judging.hpp"
#include "topology/fake_sysfs.hpp"

namespace pcie_bandwidth::fake {
namespace {

// Switches up to two deep, with cards of all three makers, each link at its best.
class RandomMachine {
 public:
  struct Wire {
    PciAddress lower_end;
    LinkMode mode;
    std::vector<GpuIndex> gpus_below;
  };

  explicit RandomMachine(unsigned seed) : random_(seed) {
    for (int ports = pick(1, 3); ports > 0; --ports) grow({}, 0);
  }

  // Retrains a link at a quarter of its rate or less.
  const Wire& cripple_one() {
    Wire& wire = wires_.at(pick(0, static_cast<int>(wires_.size()) - 1));
    if (pick(0, 1) == 0) {
      *wire.mode.width /= 4;
    } else {
      *wire.mode.generation -= 2;
    }
    sys_.set_mode(wire.lower_end, wire.mode);
    return wire;
  }

  // Each GPU reaches a healthy share of its slowest link.
  Run check() {
    std::vector<std::pair<PciAddress, double>> rates;
    rates.reserve(gpus_.size());
    for (const PciAddress& gpu : gpus_) rates.emplace_back(gpu, INFINITY);
    for (const Wire& wire : wires_) {
      for (const GpuIndex gpu : wire.gpus_below) {
        double& rate = rates[number_of(gpu)].second;
        rate = std::min(rate, rate_of(wire.mode)->gb_s());
      }
    }
    for (auto& [gpu, rate] : rates) rate *= pick(82, 88) / 100.0;
    return sys_.check(rates);
  }

 private:
  int pick(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }
  LinkMode any_limit() { return {pick(3, 5), 4 << pick(0, 2)}; }

  void grow(Sysfs::Parent parent, int depth) {
    const LinkMode port = any_limit();
    const LinkMode limit = any_limit();
    Wire wire{
        .mode = {std::min(port.generation, limit.generation), std::min(port.width, limit.width)}};
    const auto first_gpu = static_cast<unsigned>(gpus_.size());
    if (depth < 2 && pick(0, 2) == 0) {
      wire.lower_end = sys_.add_switch(parent, {port}, {limit, wire.mode});
      for (int ports = pick(1, 3); ports > 0; --ports) grow(wire.lower_end, depth + 1);
    } else {
      wire.lower_end = add_card(parent, {port}, {limit, wire.mode});
    }
    for (auto gpu = first_gpu; gpu < gpus_.size(); ++gpu) wire.gpus_below.push_back(GpuIndex{gpu});
    wires_.push_back(wire);
  }

  PciAddress add_card(Sysfs::Parent parent, const End& port, End card) {
    if (pick(0, 1) == 0) return gpus_.emplace_back(sys_.add_gpu(parent, port, card));
    const bool is_amd = pick(0, 1) == 0;
    const LinkMode inside = is_amd ? LinkMode{5, 16} : LinkMode{1, 1};
    card.id = is_amd ? "1002:1478" : "8086:4fa0";
    const PciAddress top = sys_.add_switch(parent, port, card);
    gpus_.push_back(
        sys_.add_gpu(top, {inside, inside, card.id}, {inside, inside, is_amd ? amd : intel}));
    return top;
  }

  std::mt19937 random_;
  Sysfs sys_;
  std::vector<Wire> wires_;
  std::vector<PciAddress> gpus_;
};

std::vector<Finding> alarms_in(Run run) {
  run = diagnose::diagnosed(run, {});
  std::erase_if(run.findings,
                [](const Finding& each) { return each.code == FindingCode::narrow_slot; });
  return run.findings;
}

TEST(RandomTrees, HealthyOnesPassAndOneBadLinkIsTheOneNamed) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    RandomMachine machine(seed);
    const auto false_alarms = alarms_in(machine.check());
    ASSERT_TRUE(false_alarms.empty()) << false_alarms.front().message;

    const auto& planted = machine.cripple_one();
    const auto alarms = alarms_in(machine.check());
    ASSERT_EQ(alarms.size(), 1);
    EXPECT_EQ(alarms[0].code, FindingCode::link_degraded);
    EXPECT_EQ(alarms[0].severity, Severity::fail);
    EXPECT_EQ(alarms[0].device, planted.lower_end);
    EXPECT_EQ(alarms[0].gpus, planted.gpus_below);
  }
}

}  // namespace
}  // namespace pcie_bandwidth::fake
