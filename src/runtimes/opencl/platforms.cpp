#include "runtimes/opencl/platforms.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "model/environment.hpp"

namespace pcie_bandwidth::opencl {
namespace {

using ListPlatforms = cl_int (*)(cl_uint, cl_platform_id*, cl_uint*);

std::vector<cl_platform_id> listed_by(ListPlatforms list) {
  cl_uint count = 0;
  cl_int status = list(0, nullptr, &count);
  if (status == CL_PLATFORM_NOT_FOUND_KHR) return {};
  std::vector<cl_platform_id> platforms(count);
  if (status == CL_SUCCESS && count > 0) status = list(count, platforms.data(), nullptr);
  if (status != CL_SUCCESS) throw cl::Error(status, "clGetPlatformIDs");
  return platforms;
}

// Debian's loader ignores OCL_ICD_FILENAMES, so naming the driver there does not load it.
bool user_chose_other_drivers() {
  const auto files = environment_variable("OCL_ICD_FILENAMES");
  if (files.find("libnvidia-opencl") != std::string_view::npos) return false;
  return !files.empty() || !environment_variable("OCL_ICD_VENDORS").empty();
}

// NVIDIA's container runtime mounts the driver, but not the file that registers it. If it is
// registered after all, this gives the loader's platform again.
std::vector<cl_platform_id> nvidia_platforms() {
  if (user_chose_other_drivers()) return {};
  void* driver = dlopen("libnvidia-opencl.so.1", RTLD_LAZY | RTLD_LOCAL);  // stays loaded
  if (driver == nullptr) return {};
  const auto look_up =
      reinterpret_cast<void* (*)(const char*)>(dlsym(driver, "clGetExtensionFunctionAddress"));
  if (look_up == nullptr) return {};
  const auto list = reinterpret_cast<ListPlatforms>(look_up("clIcdGetPlatformIDsKHR"));
  return list == nullptr ? std::vector<cl_platform_id>{} : listed_by(list);
}

}  // namespace

std::vector<cl::Platform> all_platforms(std::vector<std::string>& notes) {
  std::vector<cl::Platform> platforms;
  const auto add = [&](auto source) {
    try {
      for (cl_platform_id id : source()) {
        const auto same = [id](const cl::Platform& known) { return known() == id; };
        if (std::ranges::none_of(platforms, same)) platforms.emplace_back(id);
      }
    } catch (const cl::Error& error) {
      notes.push_back("OpenCL platforms could not be listed: " + describe(error) + ".");
    }
  };
  add([] { return listed_by(clGetPlatformIDs); });
  add(nvidia_platforms);
  return platforms;
}

}  // namespace pcie_bandwidth::opencl
