// What a plain CUDA program gets from cudaMemcpyAsync.
#include <cstring>

#include "cuda_check.cuh"
#include "timing.hpp"

int main() {
  constexpr std::size_t pageable_size = 256 * mib;
  cudaStream_t stream = nullptr;
  void* device = nullptr;
  void* pinned = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMalloc(&device, pageable_size));
  check(cudaMallocHost(&pinned, small_sizes.front()));
  std::memset(pinned, 1, small_sizes.front());
  std::vector<char> pageable(pageable_size, 1);

  Results results;
  const auto measure = [&](const char* memory, void* host, std::size_t size) {
    const auto copies = [&](void* to, const void* from, cudaMemcpyKind kind) {
      return [=](int count) {
        while (count-- > 0) check(cudaMemcpyAsync(to, from, size, kind, stream));
        check(cudaStreamSynchronize(stream));
      };
    };
    results.measure(memory, "h2d", size, copies(device, host, cudaMemcpyHostToDevice));
    results.measure(memory, "d2h", size, copies(host, device, cudaMemcpyDeviceToHost));
  };
  for (const std::size_t size : small_sizes) measure("pinned", pinned, size);
  measure("pageable", pageable.data(), pageable_size);
}
