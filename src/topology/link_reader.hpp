#pragma once

#include "topology/memo.hpp"
#include "topology/nvml.hpp"
#include "topology/sysfs.hpp"

namespace pcie_bandwidth::topology {

// Reads links from sysfs, and from NVML what sysfs hides. What cannot change is read once.
class LinkReader {
 public:
  struct Route {
    PciPath path;
    std::vector<Hop> hops;  // without modes and counters
    bool nvidia = false;    // or it may be, where sysfs says nothing
  };

  LinkReader(const Sysfs& sysfs, const Nvml& nvml) : sysfs_(sysfs), nvml_(nvml) {}

  const Route& route_to(const PciAddress& gpu) const;
  Link read(const PciAddress& gpu) const;

 private:
  Route find_route(const PciAddress& gpu) const;

  const Sysfs& sysfs_;
  const Nvml& nvml_;
  Memo<Route> routes_;
};

}  // namespace pcie_bandwidth::topology
