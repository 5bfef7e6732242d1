#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <vector>

inline void check(cl_int status) {
  if (status == CL_SUCCESS) return;
  std::fprintf(stderr, "OpenCL: error %d\n", status);
  std::exit(EXIT_FAILURE);
}

using ListPlatforms = decltype(&clGetPlatformIDs);

// NVIDIA's container runtime brings the driver without registering it with the loader.
inline ListPlatforms unregistered_nvidia_driver() {
  void* driver = dlopen("libnvidia-opencl.so.1", RTLD_NOW);
  if (driver == nullptr) return nullptr;
  const auto look_up =
      reinterpret_cast<void* (*)(const char*)>(dlsym(driver, "clGetExtensionFunctionAddress"));
  if (look_up == nullptr) return nullptr;
  return reinterpret_cast<ListPlatforms>(look_up("clIcdGetPlatformIDsKHR"));
}

inline cl_device_id first_device(ListPlatforms list, cl_device_type type) {
  cl_uint count = 0;
  if (list == nullptr || list(0, nullptr, &count) != CL_SUCCESS) return nullptr;
  std::vector<cl_platform_id> platforms(count);
  if (list(count, platforms.data(), nullptr) != CL_SUCCESS) return nullptr;
  for (cl_platform_id platform : platforms) {
    cl_device_id device = nullptr;
    if (clGetDeviceIDs(platform, type, 1, &device, nullptr) == CL_SUCCESS) return device;
  }
  return nullptr;
}

struct OpenClContext {
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
};

inline OpenClContext open_first_device() {
  cl_device_id device = first_device(clGetPlatformIDs, CL_DEVICE_TYPE_GPU);
  if (device == nullptr) device = first_device(unregistered_nvidia_driver(), CL_DEVICE_TYPE_GPU);
  if (device == nullptr) device = first_device(clGetPlatformIDs, CL_DEVICE_TYPE_ALL);
  if (device == nullptr) check(CL_DEVICE_NOT_FOUND);
  cl_platform_id platform = nullptr;
  check(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id),
                        static_cast<void*>(&platform), nullptr));
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
  cl_int status = CL_SUCCESS;
  OpenClContext opened;
  opened.context = clCreateContext(properties.data(), 1, &device, nullptr, nullptr, &status);
  check(status);
  opened.queue = clCreateCommandQueue(opened.context, device, 0, &status);
  check(status);
  return opened;
}
