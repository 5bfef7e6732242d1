#include "workloads/thread_pool.hpp"

#include <gtest/gtest.h>

#include "workloads/fake_device.hpp"
#include "workloads/host_work.hpp"

namespace pcie_bandwidth::workloads {
namespace {

struct Helpers : testing::Test {
  FakeState state;
  std::shared_ptr<const Numa> numa = fake_numa(state);
};

// The counters are plain, so the thread sanitizer sees any round that is not ordered.
TEST_F(Helpers, EveryMemberRunsEachJobOnceEvenIfSomeThrow) {
  constexpr unsigned members = 8;
  ThreadPool pool(*numa, {}, members);
  std::vector<unsigned> runs(members);
  for (unsigned round = 1; round <= 300; ++round) {
    const bool throws = round % 7 == 0;
    const auto job = [&](unsigned member) {
      ++runs[member];
      if (throws && member % 2 == 0) throw std::runtime_error("planted");
    };
    if (throws) {
      EXPECT_THROW(pool.run(job), std::runtime_error);
    } else {
      pool.run(job, [] { std::this_thread::yield(); });
    }
    ASSERT_EQ(runs, std::vector(members, round));
  }
}

TEST_F(Helpers, SharedWorkFindsTheFirstOfSeveralWrongBytes) {
  const HostWork work(*numa, std::vector<CoreId>(6), [] {});
  std::vector<std::byte> memory((9_MiB).count() + 3);
  const Pattern pattern = Pattern::fresh();
  unsigned meanwhile = 0;
  work.fill(memory, pattern, [&] { ++meanwhile; });
  EXPECT_EQ(meanwhile, 1);
  EXPECT_FALSE(work.check(memory, 0_B, pattern));
  for (const Bytes offset : {9_MiB + 2_B, 5_MiB, 300_KiB + 1_B}) {
    memory[offset.count()] ^= std::byte{1};
    EXPECT_EQ(work.check(memory, 0_B, pattern).value().offset, offset);
  }
}

}  // namespace
}  // namespace pcie_bandwidth::workloads
