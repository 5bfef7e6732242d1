#pragma once

#include <optional>
#include <vector>

#include "model/gpu.hpp"

namespace pcie_bandwidth {

// What the PCI bus and the vendors' management libraries know. Any thread may call any function,
// and any call can hang in a driver. What cannot be read is unknown; nothing throws for that.
class Bus {
 public:
  virtual ~Bus() = default;

  // Returns the devices that OpenCL offers, in the same order, with their vendor, model, node,
  // slot, idle link and so on; then the GPUs and accelerators that are only on the bus, each with
  // its `absence`. An address that comes in as ambiguous lacks its domain, and is settled if just
  // one card on the bus fits.
  virtual std::vector<Gpu> survey(std::vector<Gpu> offered) const = 0;

  // The path as it is now, with the values of its error counters. Takes about a millisecond.
  virtual Link read_link(const PciAddress& gpu) const = 0;

  // Whether another process is computing on the GPU.
  virtual std::optional<bool> busy(const PciAddress& gpu) const = 0;
};

}  // namespace pcie_bandwidth
