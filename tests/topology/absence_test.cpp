#include "diagnose/judging.hpp"
#include "topology/fake_sysfs.hpp"
#include "topology/unavailable_reason.hpp"

namespace pcie_bandwidth::fake {
namespace {

using judging::says;

struct Absence : testing::Test {
  Absence() { forget_variables(); }
  ~Absence() override { forget_variables(); }

  static void forget_variables() {
    for (const char* name : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
                             "ZE_AFFINITY_MASK", "OCL_ICD_VENDORS"}) {
      unsetenv(name);
    }
  }

  PciAddress bound_card(const char* id = nvidia, const char* driver = "nvidia") {
    const auto card = sys.add_gpu({}, {gen4x16}, {gen4x16, gen4x16, id});
    sys.bind(card, driver);
    return card;
  }

  UnavailableReason reason_for_last(std::vector<Gpu> offered = {}) const {
    return sys.open()->survey(std::move(offered)).back().unavailable.value();
  }

  // For each absent card, whether the variable is held to account for it.
  std::vector<bool> hidden_by(const char* list, std::vector<Gpu> offered) const {
    setenv("CUDA_VISIBLE_DEVICES", list, 1);
    std::vector<bool> hidden;
    for (const Gpu& gpu : sys.open()->survey(std::move(offered))) {
      if (!gpu.unavailable) continue;
      hidden.push_back(gpu.unavailable->cause == UnavailableCause::hidden_by_variable);
    }
    return hidden;
  }

  Sysfs sys;
};

TEST_F(Absence, ACardThatAnswersWithOnesHasLeftTheBus) {
  const auto card = bound_card();
  sys.set(card, "current_link_width", "63");
  EXPECT_EQ(reason_for_last().fault, UnavailableFault::off_bus);
  EXPECT_FALSE(says(reason_for_last().remedy, "nstall"));
  sys.set(card, "config", std::string(4, '\xff') + std::string(60, '\0'));
  EXPECT_EQ(reason_for_last().fault, std::nullopt);
  sys.set(card, "config", std::string(64, '\xff'));
  EXPECT_EQ(reason_for_last().fault, UnavailableFault::off_bus);
  EXPECT_EQ(sys.open()->list_cards().at(0).unavailable, reason_for_last());
  sys.set(card, "power/runtime_status", "suspended");
  EXPECT_EQ(reason_for_last().fault, std::nullopt);
}

TEST_F(Absence, ACardThatIsNoLongerListedHasLeftTheBus) {
  const auto card = bound_card();
  const auto bus = sys.open();
  EXPECT_FALSE(bus->fell_off_bus(card));
  std::filesystem::remove(sys.folder_of(card));
  EXPECT_TRUE(bus->fell_off_bus(card));
  EXPECT_FALSE(sys.open()->fell_off_bus(card));
}

TEST_F(Absence, AVariableAccountsOnlyForTheCardsThatItLeavesOut) {
  using Hidden = std::vector<bool>;
  const Gpu first = offered_at(bound_card());
  bound_card();
  EXPECT_EQ(hidden_by("0,1", {first}), Hidden{false});
  EXPECT_EQ(hidden_by(" 1, 0", {first}), Hidden{false});
  EXPECT_EQ(hidden_by("GPU-12ab,GPU-34cd", {first}), Hidden{false});
  EXPECT_EQ(hidden_by("0", {first}), Hidden{true});
  EXPECT_EQ(hidden_by("0,-1,1", {first}), Hidden{true});
  EXPECT_EQ(hidden_by("", {}), (Hidden{true, true}));
  bound_card();
  EXPECT_EQ(hidden_by("0,2", {first}), (Hidden{true, false}));
  // A card without a driver has no number, so it is not the one that is left out.
  sys.add_gpu({}, {gen4x16}, {gen4x16});
  EXPECT_EQ(hidden_by("0,1,2", {first}), (Hidden{false, false, false}));
}

TEST_F(Absence, ASchedulerSetsEveryMakersVariable) {
  bound_card(amd, "amdgpu");
  setenv("ROCR_VISIBLE_DEVICES", "0", 1);
  EXPECT_EQ(reason_for_last().cause, UnavailableCause::no_runtime);
}

TEST_F(Absence, GpusBesideNvswitchesNeedFabricManager) {
  const auto first = bound_card();
  bound_card();
  sys.add({}, {.id = "10de:0373"}, "0x068000");
  EXPECT_EQ(reason_for_last().fault, std::nullopt);
  sys.add({}, {.id = "10de:1af1"}, "0x068000");
  EXPECT_EQ(reason_for_last().fault, UnavailableFault::fabric_manager);
  EXPECT_EQ(sys.open()->survey({}).front().unavailable, reason_for_last());
  EXPECT_EQ(reason_for_last({offered_at(first)}).fault, std::nullopt);
}

TEST_F(Absence, OnlyIntelsRuntimeRefusesASmallBar) {
  const auto* const small = "0x4000000000 0x400fffffff 0x14220c";
  sys.set(bound_card(), "resource", small);
  EXPECT_EQ(reason_for_last().fault, std::nullopt);
  const auto arc = bound_card(intel, "xe");
  sys.set(arc, "resource", small);
  EXPECT_EQ(reason_for_last().fault, UnavailableFault::small_bar);
  EXPECT_TRUE(says(reason_for_last().remedy, "Resizable BAR"));
  sys.set(arc, "resource", "0x4000000000 0x43ffffffff 0x14220c");
  EXPECT_EQ(reason_for_last().fault, std::nullopt);
}

TEST_F(Absence, OnlyADriverThatIsMissingIsToBeInstalled) {
  bound_card();
  sys.write("etc/OpenCL/vendors/nvidia.icd", (sys.path() / "libnvidia-opencl.so.1\n").string());
  EXPECT_TRUE(says(reason_for_last().remedy, "Install"));
  sys.write("libnvidia-opencl.so.1", "");
  EXPECT_FALSE(says(reason_for_last().remedy, "Install"));

  sys.add_gpu({}, {gen4x16}, {gen4x16});
  EXPECT_TRUE(says(reason_for_last().remedy, "modprobe"));
  sys.write("module/nvidia/version", "580.65.06\n");
  EXPECT_TRUE(says(reason_for_last().remedy, "dmesg"));
  EXPECT_EQ(reason_for_last().cause, UnavailableCause::no_kernel_driver);
}

TEST_F(Absence, OnlyATightLimitOfTheProcessIsTheCause) {
  topology::Clues clues{.maker = topology::PciVendor::nvidia, .kernel_driver = "nvidia"};
  clues.open_file_limit = 1024;
  clues.address_space_limit = 512_GiB;
  EXPECT_EQ(topology::explain_absence(clues).fault, std::nullopt);
  clues.address_space_limit = 350_MiB;
  EXPECT_TRUE(
      says(topology::explain_absence(clues).reason, "350 MiB of address space (ulimit -v)"));
  clues.runtime_works = true;
  EXPECT_EQ(topology::explain_absence(clues).fault, std::nullopt);
}

}  // namespace
}  // namespace pcie_bandwidth::fake
