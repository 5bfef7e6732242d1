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
  check(cudaMallocHost(&pinned, largest_small_size));
  std::memset(pinned, 1, largest_small_size);
  std::vector<char> pageable(pageable_size, 1);

  Results results;
  const auto copies = [=](void* to, const void* from, cudaMemcpyKind kind) {
    return [=](std::size_t size) {
      return [=](int count) {
        while (count-- > 0) check(cudaMemcpyAsync(to, from, size, kind, stream));
        check(cudaStreamSynchronize(stream));
      };
    };
  };
  results.sweep("h2d", copies(device, pinned, cudaMemcpyHostToDevice));
  results.sweep("d2h", copies(pinned, device, cudaMemcpyDeviceToHost));
  results.measure("pageable", "h2d", pageable_size,
                  copies(device, pageable.data(), cudaMemcpyHostToDevice)(pageable_size));
  results.measure("pageable", "d2h", pageable_size,
                  copies(pageable.data(), device, cudaMemcpyDeviceToHost)(pageable_size));
}
