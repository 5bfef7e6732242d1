#pragma once

#include <array>

#include "topology/kfd.hpp"
#include "topology/memo.hpp"
#include "topology/nvml.hpp"
#include "topology/sysfs.hpp"

namespace pcie_bandwidth::topology {

// How much of a GPU a question may disturb.
enum class Reach {
  kernel,     // nothing: it stays suspended
  registers,  // it must be awake, but is not kept so
  driver,     // it is woken, and kept awake for a while
};

// Reads links from sysfs, and from NVML what sysfs hides. What cannot change is read once.
class LinkReader {
 public:
  LinkReader(const Sysfs& sysfs, const Kfd& kfd, const Nvml& nvml)
      : sysfs_(sysfs), kfd_(kfd), nvml_(nvml) {}

  const PciPath& path_to(const PciAddress& device) const;

  // Or it may be, where sysfs says nothing.
  bool is_nvidia(const PciAddress& gpu) const;

  Link read(const PciAddress& device, Reach reach) const;

 private:
  struct Route {
    std::vector<Hop> hops;  // without modes and counters
    bool receives_aer = false;
    bool counts_amd_replays = false;
  };

  Route find_route(const PciAddress& device, Reach reach) const;
  const Route& route_to(const PciAddress& device, Reach reach) const;
  void add_settings(Hop& hop, const PciPath& path) const;
  void add_nvidia_limits(Hop& hop) const;
  void add_driver_readings(Hop& hop, const Route& route) const;

  const Sysfs& sysfs_;
  const Kfd& kfd_;
  const Nvml& nvml_;
  Memo<PciPath> paths_;
  std::array<Memo<Route>, 3> routes_;  // by reach
};

}  // namespace pcie_bandwidth::topology
