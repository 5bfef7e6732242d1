// What a plain OpenCL program gets from small copies of memory that the driver has pinned.
#include <cstring>

#include "opencl_context.hpp"
#include "timing.hpp"

int main() {
  const OpenClContext opened = open_first_device();
  cl_command_queue queue = opened.queue;
  const std::size_t largest = largest_small_size;
  cl_int status = CL_SUCCESS;
  cl_mem device = clCreateBuffer(opened.context, CL_MEM_READ_WRITE, largest, nullptr, &status);
  check(status);
  cl_mem pinned = clCreateBuffer(opened.context, CL_MEM_ALLOC_HOST_PTR, largest, nullptr, &status);
  check(status);
  void* host = clEnqueueMapBuffer(queue, pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, largest, 0,
                                  nullptr, nullptr, &status);
  check(status);
  std::memset(host, 1, largest);

  Results results;
  const auto copies = [=](auto enqueue) {
    return [=](std::size_t size) {
      return [=](int count) {
        while (count-- > 0) {
          check(enqueue(queue, device, CL_FALSE, 0, size, host, 0, nullptr, nullptr));
        }
        check(clFinish(queue));
      };
    };
  };
  results.sweep("h2d", copies(clEnqueueWriteBuffer));
  results.sweep("d2h", copies(clEnqueueReadBuffer));
}
