// Makes a CUDA context and a stream, and nothing else. Its peak memory is the driver's share of
// any CUDA program's.
#include "cuda_check.cuh"

int main() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
}
