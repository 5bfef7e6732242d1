// What a plain CUDA program gets from cudaMemcpy, timed as PCIeBandwidth times itself: the median
// of batches of queued copies, on the host's clock. Prints `results` with the same field names.
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <vector>

#include "cuda_check.cuh"

namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::size_t kib = 1024;
constexpr std::size_t mib = 1024 * kib;
constexpr std::size_t pinned_sizes[] = {512 * mib, mib, 64 * kib, 4 * kib};
constexpr std::size_t pageable_size = 256 * mib;
constexpr Seconds shortest_batch = std::chrono::milliseconds(5);
constexpr int sample_count = 11;

struct Copy {
  void* to;
  const void* from;
  std::size_t size;
  cudaMemcpyKind kind;
};

Seconds time_batch(const Copy& copy, int count, cudaStream_t stream) {
  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; done < count; ++done) {
    check(cudaMemcpyAsync(copy.to, copy.from, copy.size, copy.kind, stream));
  }
  check(cudaStreamSynchronize(stream));
  return std::chrono::steady_clock::now() - start;
}

double median_gb_s(const Copy& copy, cudaStream_t stream) {
  time_batch(copy, 1, stream);
  std::vector<double> samples;
  for (int count = 1; samples.size() < sample_count;) {
    const Seconds time = time_batch(copy, count, stream);
    if (time < shortest_batch) {
      count *= 2;
      samples.clear();
    } else {
      samples.push_back(static_cast<double>(copy.size) * count / time.count() / 1e9);
    }
  }
  std::sort(samples.begin(), samples.end());
  return samples[sample_count / 2];
}

void print_both_directions(const char* memory, void* host, void* device, std::size_t size,
                           cudaStream_t stream) {
  const auto print = [&](const char* direction, const Copy& copy) {
    std::printf(R"({"memory": "%s", "direction": "%s", "size_bytes": %zu, "gb_s": %.6g})", memory,
                direction, size, median_gb_s(copy, stream));
  };
  print("h2d", {device, host, size, cudaMemcpyHostToDevice});
  std::puts(",");
  print("d2h", {host, device, size, cudaMemcpyDeviceToHost});
}

}  // namespace

int main() {
  const std::size_t largest = pinned_sizes[0];
  cudaStream_t stream = nullptr;
  void* device = nullptr;
  void* pinned = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMalloc(&device, largest));
  check(cudaMallocHost(&pinned, largest));
  std::memset(pinned, 1, largest);
  std::vector<char> pageable(pageable_size, 1);

  std::puts(R"({"results": [)");
  for (const std::size_t size : pinned_sizes) {
    print_both_directions("pinned", pinned, device, size, stream);
    std::puts(",");
  }
  print_both_directions("pageable", pageable.data(), device, pageable_size, stream);
  std::puts("\n]}");
}
