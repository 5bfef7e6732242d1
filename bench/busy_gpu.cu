// Computes on the GPU while the command in its arguments runs, and exits as that command did.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cuda_check.cuh"

__global__ void spin(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

void compute_briefly() {
  spin<<<64, 256>>>(2'000'000);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

int main(int count, char** arguments) {
  compute_briefly();
  pid_t child = 0;
  if (count < 2 || posix_spawnp(&child, arguments[1], nullptr, nullptr, arguments + 1, environ)) {
    std::fputs("usage: busy_gpu COMMAND [ARGUMENT...]\n", stderr);
    return EXIT_FAILURE;
  }
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) compute_briefly();
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
