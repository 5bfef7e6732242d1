#include "runtimes/opencl/discovery.hpp"

#include <cstdlib>

#include "model/text.hpp"
#include "runtimes/opencl/device.hpp"
#include "runtimes/opencl/identity.hpp"
#include "runtimes/opencl/platforms.hpp"

namespace pcie_bandwidth::opencl {
namespace {

std::vector<cl::Device> devices_of(const cl::Platform& platform, cl_device_type type) {
  std::vector<cl::Device> devices;
  try {
    platform.getDevices(type, &devices);
  } catch (const cl::Error& error) {
    if (error.err() != CL_DEVICE_NOT_FOUND) throw;
  }
  return devices;
}

RuntimeDevice runtime_device(const cl::Device& device, const std::string& runtime,
                             unsigned platform) {
  RuntimeDevice offer{.gpu = identify(device),
                      .largest_buffer = Bytes(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()),
                      .platform = platform,
                      .device = make_device(device)};
  offer.gpu.runtime = runtime;
  offer.gpu.api = Api::opencl;
  // Mesa's runtimes move every transfer through the CPU, whatever kind of memory it is from.
  offer.gpu.pins_memory = runtime != "rusticl" && runtime != "Clover";
  return offer;
}

}  // namespace

// AMD's runtime otherwise lets one launch leave host memory in the GPU's cache for the next.
void flush_caches_between_kernels() { setenv("AMD_OPT_FLUSH", "0", 0); }

Discovery discover() {
  Discovery found;
  // One broken driver or card must not hide the others.
  const auto attempt = [&](const std::string& what, const auto& step) {
    try {
      step();
    } catch (const cl::Error& error) {
      found.failures.push_back(what + " was passed over: " + describe(error) + ".");
    }
  };
  const auto platforms = all_platforms(found.failures);
  for (const cl_device_type type : {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU}) {
    for (unsigned position = 0; position < platforms.size(); ++position) {
      attempt("An OpenCL platform", [&] {
        const std::string runtime(trimmed(platforms[position].getInfo<CL_PLATFORM_NAME>()));
        for (const cl::Device& device : devices_of(platforms[position], type)) {
          attempt("A device of " + runtime,
                  [&] { found.devices.push_back(runtime_device(device, runtime, position)); });
        }
      });
    }
    // After an error it is unknown whether there is a GPU, so the CPU must not stand in.
    if (!found.devices.empty() || !found.failures.empty()) break;
  }
  return found;
}

}  // namespace pcie_bandwidth::opencl
