#include "diagnose/judging.hpp"
#include "model/errors.hpp"
#include "topology/fake_sysfs.hpp"
#include "topology/files.hpp"
#include "topology/topology.hpp"

namespace pcie_bandwidth::topology {
namespace {

using judging::says;

// Node 0 has an idle NVIDIA card and a display chip, node 1 an AMD card, and node 2 no CPUs.
const Path two_sockets = TEST_SOURCE_DIR "/topology/two_sockets.xml";

std::string replaced(std::string text, std::string_view old_part, std::string_view new_part) {
  for (auto at = text.find(old_part); at != std::string::npos;
       at = text.find(old_part, at + new_part.size())) {
    text.replace(at, old_part.size(), new_part);
  }
  return text;
}

std::string refusal_of(const Path& file) {
  try {
    read_export(file);
  } catch (const BadRequest& refusal) {
    EXPECT_TRUE(says(refusal.what(), file.string()));
    return refusal.what();
  }
  return "accepted";
}

TEST(Export, GivesNodesTheirOwnCoresWithFirstThreadsFirst) {
  const Host host = read_export(two_sockets).host;
  EXPECT_EQ(host.name, "made-up");
  ASSERT_EQ(host.nodes.size(), 3);
  EXPECT_EQ(host.nodes[0].allowed_cores, (std::vector{CoreId{0}, CoreId{2}, CoreId{1}, CoreId{3}}));
  EXPECT_EQ(ranges_text(host.nodes[1].cores), "4,5");
  EXPECT_TRUE(host.nodes[2].cores.empty());
  EXPECT_TRUE(host.nodes[2].memory_allowed);
}

TEST(Export, GivesEachGpuItsNodeAndItsRealLink) {
  const auto gpus = read_export(two_sockets).gpus;
  ASSERT_EQ(gpus.size(), 2);
  EXPECT_EQ(gpus[0].model, "T4");
  EXPECT_EQ(gpus[0].serial, "42");
  EXPECT_EQ(gpus[0].numa_node, NodeId{0});
  EXPECT_EQ(gpus[0].link.rate, Rate::from_gb_s(2));
  EXPECT_EQ(gpus[1].numa_node, NodeId{1});
  EXPECT_EQ(gpus[1].link.rate, Rate::from_gb_s(1));
  EXPECT_EQ(gpus[1].link.device, PciAddress{.bus = 0x81});
  EXPECT_EQ(judging::judged({.command = Command::topology, .gpus = gpus}), "-");
}

TEST(Export, KnowsEachDriversNameForAFact) {
  const fake::Folder folder;
  const auto gpu_with = [&](std::string_view info) {
    const auto text = replaced(read_text(two_sockets), R"("NVIDIASerial" value="42")", info);
    return read_export(folder.write("saved.xml", text)).gpus.front();
  };
  EXPECT_EQ(gpu_with(R"("LevelZeroSerialNumber" value="7")").serial, "7");
  EXPECT_EQ(gpu_with(R"("RSMIVRAMSize" value="2048")").memory, 2_MiB);
  EXPECT_EQ(gpu_with(R"("CUDAGlobalMemorySize" value="2048KiB")").memory, 2_MiB);
  EXPECT_EQ(gpu_with(R"("OpenCLGlobalMemorySize" value="")").memory, std::nullopt);
}

TEST(Export, ReadsTheSameAfterAWindowsEditor) {
  const fake::Folder folder;
  const auto file =
      folder.write("saved.xml", "\xEF\xBB\xBF" + replaced(read_text(two_sockets), "\n", "\r\n"));
  EXPECT_EQ(read_export(file).gpus, read_export(two_sockets).gpus);
}

TEST(Export, RefusesABadFileByNameAndCause) {
  const fake::Folder folder;
  const std::string good = read_text(two_sockets);
  const auto refusal_of_text = [&](const std::string& text) {
    return refusal_of(folder.write("bad.xml", text));
  };
  EXPECT_TRUE(says(refusal_of(folder.path() / "absent.xml"), "No such file"));
  EXPECT_TRUE(says(refusal_of(folder.path()), "directory"));
  EXPECT_TRUE(says(refusal_of("/dev/zero"), "larger than"));
  EXPECT_TRUE(says(refusal_of_text(""), "no <topology>"));
  EXPECT_TRUE(says(refusal_of_text(good.substr(0, 900)), "cut short"));
  EXPECT_TRUE(
      says(refusal_of_text(replaced(good, "version=\"2.0\"", "version=\"3.0\"")), "too new"));
  EXPECT_TRUE(says(refusal_of_text(replaced(good, "Package", "Parcel")), "malformed"));
  EXPECT_TRUE(says(refusal_of_text(replaced(good, "complete_cpuset", "other")), "malformed"));
}

}  // namespace
}  // namespace pcie_bandwidth::topology
