#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/gpu.hpp"

// The primitives of a GPU driver. Every call here can hang, and reports failure by throwing
// DeviceError.

namespace pcie_bandwidth {

struct DeviceError : std::runtime_error {
  DeviceError(ProblemKind why, const std::string& message) : runtime_error(message), kind(why) {}
  ProblemKind kind;
};

class Device {
 public:
  virtual ~Device() = default;
};

struct Capabilities {
  bool batched_copies = false;  // one call can queue many copies
};

// A device as one platform lists it. A card can be listed more than once.
struct RuntimeDevice {
  Gpu gpu;
  Bytes largest_buffer;
  Capabilities capabilities;
  unsigned platform = 0;
  std::shared_ptr<Device> device;
};

struct Discovery {
  std::vector<RuntimeDevice> devices;  // the GPUs or, if there are none, the CPU devices
  std::vector<std::string> failures;   // sentences about platforms that could not be asked
  std::vector<std::string> notes;      // other sentences for the user
};

using Discover = std::function<Discovery()>;

}  // namespace pcie_bandwidth
