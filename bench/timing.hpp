#pragma once

// Times copies as PCIeBandwidth times itself: the median of batches of queued copies, on the host's
// clock. Prints them with the same field names.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;
inline constexpr std::size_t largest_small_size = mib;

// `batch(count)` queues so many copies of `size` bytes, and waits for them.
template <class Batch>
double median_gb_s(std::size_t size, const Batch& batch) {
  constexpr std::chrono::milliseconds shortest_batch(5);
  constexpr std::size_t sample_count = 11;
  batch(1);
  std::vector<double> samples;
  for (int count = 1; samples.size() < sample_count;) {
    const auto start = std::chrono::steady_clock::now();
    batch(count);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    if (time < shortest_batch) {
      count *= 2;
      samples.clear();
    } else {
      samples.push_back(static_cast<double>(size) * count / time.count() / 1e9);
    }
  }
  std::sort(samples.begin(), samples.end());
  return samples[sample_count / 2];
}

class Results {
 public:
  Results() { std::printf(R"({"results": [)"); }
  Results(const Results&) = delete;
  Results& operator=(const Results&) = delete;
  ~Results() { std::puts("\n]}"); }

  template <class Batch>
  void measure(const char* memory, const char* direction, std::size_t size, const Batch& batch) {
    std::puts(separator_);
    separator_ = ",";
    std::printf(R"({"memory": "%s", "direction": "%s", "size_bytes": %zu, "gb_s": %.6g})", memory,
                direction, size, median_gb_s(size, batch));
  }

  // In the order of PCIeBandwidth's sweep, so that each size meets the driver in the same state.
  template <class BatchOfSize>
  void sweep(const char* direction, const BatchOfSize& batch_of) {
    for (std::size_t size = 4 * kib; size <= largest_small_size; size *= 2) {
      measure("pinned", direction, size, batch_of(size));
    }
  }

 private:
  const char* separator_ = "";
};
