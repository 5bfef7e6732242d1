// CUDA's primitives, on whatever libcuda.so.1 there is. tests/e2e/test_cuda_driver.py runs them on
// the stand-in. Run by hand on a real GPU, they hold the PTX against the host.

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "runtimes/discovery.hpp"
#include "workloads/pattern.hpp"

namespace pcie_bandwidth {
namespace {

using workloads::Pattern;
using Answer = std::array<std::uint32_t, 2>;

constexpr Bytes capacity = 1_MiB;
constexpr std::uint32_t no_word = ~0U;

class Cuda : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_THAT(found.failures, testing::IsEmpty());
    device = found.devices.at(0).device;
    queue = device->make_queue();
    card = device->allocate(capacity);
    host = device->allocate_pinned(capacity, HostUse::kernels, *queue);
    std::ranges::fill(host->bytes(), std::byte{});
  }

  void run(KernelName name, Grid grid, std::initializer_list<KernelArgument> arguments) {
    const auto kernel = device->make_kernel(name);
    kernel->set_arguments(arguments);
    queue->launch(*kernel, grid);
    queue->finish();
  }

  void put_pattern_on_card() {
    pattern.fill(host->bytes(), 0_B);
    queue->copy_now(Direction::h2d, *card, {.host = host->bytes()});
    std::ranges::fill(host->bytes(), std::byte{});
  }

  Answer first_words_of(const Buffer& buffer) {
    Answer words{};
    queue->copy_now(Direction::d2h, buffer, {.host = std::as_writable_bytes(std::span(words))});
    return words;
  }

  void expect_pattern_up_to(Bytes end) {
    EXPECT_EQ(pattern.check(host->bytes().first(end.count()), 0_B), std::nullopt);
    EXPECT_EQ(std::ranges::count(host->bytes().subspan(end.count()), std::byte{}),
              (capacity - end).count());
  }

  Discovery found = runtimes::discover(Api::cuda);
  Pattern pattern = Pattern::fresh();
  std::shared_ptr<Device> device;
  std::unique_ptr<Queue> queue;
  std::unique_ptr<Buffer> card;
  std::unique_ptr<PinnedMemory> host;
};

TEST_F(Cuda, FillsWithTheHostsPattern) {
  const std::uint64_t words = 100'001;
  run(KernelName::fill_pattern, {.items = capacity / 8_B},
      {&host->for_kernels(), words, pattern.seed()});
  expect_pattern_up_to(8_B * words);
}

TEST_F(Cuda, FindsTheFirstWrongWordAndLooksNoFurtherThanTheEnd) {
  put_pattern_on_card();
  for (const Bytes offset : {80'003_B, 900'000_B}) {
    std::array wrong{std::byte(pattern.byte_at(offset) ^ 0x80U)};
    queue->copy_now(Direction::h2d, *card, {offset, wrong});
  }
  const auto answer = device->allocate(4_KiB);
  const auto check = [&](std::uint64_t first_word, Bytes end) {
    queue->fill(*answer, no_word, 8_B);
    run(KernelName::check_pattern, {.items = capacity / 8_B},
        {card.get(), first_word, end.count(), pattern.seed(), answer.get()});
    const auto [word, token] = first_words_of(*answer);
    EXPECT_EQ(token, static_cast<std::uint32_t>(pattern.seed()));
    return word;
  };
  EXPECT_EQ(check(0, capacity), 10'000U);
  EXPECT_EQ(check(0, 80'004_B), 10'000U);
  EXPECT_EQ(check(0, 80'003_B), no_word);
  EXPECT_EQ(check(10'001, capacity), 112'500U - 10'001U);
  EXPECT_EQ(check(10'001, 900'000_B), no_word);
}

TEST_F(Cuda, AKernelCopiesExactlyTheBytesAskedFor) {
  put_pattern_on_card();
  for (const Bytes size : {1_B, 16_B, 4'099_B, 32_KiB, 1'000'003_B, capacity}) {
    std::ranges::fill(host->bytes(), std::byte{});
    run(KernelName::copy_bytes, {.items = 512, .group = 256},
        {&host->for_kernels(), card.get(), size.count()});
    expect_pattern_up_to(size);
  }
}

TEST_F(Cuda, OneGroupFollowsTheChain) {
  const std::array<std::uint32_t, 5> chain{3, 0, 4, 2, 1};
  std::memcpy(host->bytes().data(), chain.data(), sizeof chain);
  queue->fill(*card, 1, 4_B);
  run(KernelName::chase, {.items = 4, .group = 1}, {&host->for_kernels(), 8U, 2U, card.get()});
  EXPECT_EQ(first_words_of(*card).front(), 2U);
}

TEST_F(Cuda, SpinsForItsSteps) {
  run(KernelName::spin, {.items = 1024}, {card.get(), 2U});
  EXPECT_EQ(first_words_of(*card).front(), (1013904223U ^ 1U) * 1664525U + 1013904223U);
}

TEST_F(Cuda, CopiesABatchEachWay) {
  if (!found.devices.front().capabilities.batched_copies) GTEST_SKIP();
  std::vector<Copy> parts;
  for (Bytes offset; offset < 64_KiB; offset += 4_KiB) {
    parts.push_back({offset, host->bytes().subspan(offset.count(), (4_KiB).count())});
  }
  pattern.fill(host->bytes(), 0_B);
  queue->copy_batch(Direction::h2d, *card, parts);
  queue->finish();
  std::ranges::fill(host->bytes(), std::byte{});
  queue->copy_batch(Direction::d2h, *card, parts);
  queue->mark()->wait();
  expect_pattern_up_to(64_KiB);
}

TEST_F(Cuda, PushesToAPeer) {
  if (found.devices.size() < 2) GTEST_SKIP();
  Device& peer = *found.devices[1].device;
  if (!device->can_access(peer)) GTEST_SKIP();
  const auto target = peer.allocate(capacity);
  put_pattern_on_card();
  const auto access = device->enable_access(peer);
  queue->copy_to_peer(*access, *card, *target, 0_B, 4_KiB);
  queue->copy_to_peer(*access, *card, *target, 4_KiB, 60_KiB);
  queue->finish();
  peer.make_queue()->copy_now(Direction::d2h, *target,
                              {.host = host->bytes().first((64_KiB).count())});
  expect_pattern_up_to(64_KiB);
}

TEST(Discovery, PreferringCudaKeepsTheCardsAndTheirOrder) {
  const Discovery usual = runtimes::discover(std::nullopt);
  const Discovery preferred = runtimes::discover_preferring_cuda();
  ASSERT_EQ(usual.devices.size(), preferred.devices.size());
  for (std::size_t at = 0; at < usual.devices.size(); ++at) {
    const Gpu& gpu = usual.devices[at].gpu;
    EXPECT_EQ(preferred.devices[at].gpu.pci, gpu.pci);
    EXPECT_EQ(preferred.devices[at].gpu.api,
              gpu.vendor->starts_with("NVIDIA") ? Api::cuda : Api::opencl);
  }
}

}  // namespace
}  // namespace pcie_bandwidth
