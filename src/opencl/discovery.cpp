#include "pcie_bandwidth/opencl/discovery.hpp"

#include <cstdlib>

#include "device.hpp"
#include "identity.hpp"
#include "pcie_bandwidth/model/text.hpp"
#include "platforms.hpp"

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

Offer offer_of(const cl::Device& device, const std::string& runtime, unsigned platform,
               const std::shared_ptr<const Numa>& numa) {
  Offer offer{.gpu = identify(device),
              .largest_buffer = Bytes(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()),
              .platform = platform,
              .device = make_device(device, numa)};
  offer.gpu.runtime = runtime;
  return offer;
}

}  // namespace

// AMD's runtime otherwise lets one launch leave host memory in the GPU's cache for the next.
void flush_caches_between_kernels() { setenv("AMD_OPT_FLUSH", "0", 0); }

Offers find_offers(const std::shared_ptr<const Numa>& numa) {
  Offers found;
  // One broken driver or card must not hide the others.
  const auto attempt = [&](const std::string& what, const auto& step) {
    try {
      step();
    } catch (const cl::Error& error) {
      found.notes.push_back(what + " was passed over: " + describe(error) + ".");
    }
  };
  const auto platforms = all_platforms(found.notes);
  for (const cl_device_type type : {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU}) {
    for (unsigned position = 0; position < platforms.size(); ++position) {
      attempt("An OpenCL platform", [&] {
        const std::string runtime(trimmed(platforms[position].getInfo<CL_PLATFORM_NAME>()));
        for (const cl::Device& device : devices_of(platforms[position], type)) {
          attempt("A device of " + runtime,
                  [&] { found.offers.push_back(offer_of(device, runtime, position, numa)); });
        }
      });
    }
    // After an error it is unknown whether there is a GPU, so the CPU must not stand in.
    if (!found.offers.empty() || !found.notes.empty()) break;
  }
  return found;
}

}  // namespace pcie_bandwidth::opencl
