#pragma once

#include "topology/files.hpp"
#include "topology/pci_path.hpp"

namespace pcie_bandwidth::topology {

struct BusCard {
  PciAddress address;
  PciId id;
  GpuKind kind = GpuKind::discrete;
};

// The PCI facts under one sysfs root.
class Sysfs {
 public:
  explicit Sysfs(Path root);

  // A mount of the running kernel's sysfs, and not a copy of some machine's.
  bool is_live() const { return live_; }

  std::vector<BusCard> cards() const;  // GPUs and accelerators, by address

  // Of a device that sysfs lacks, only the address is known.
  PciPath path_to(const PciAddress& address) const;

  LinkMode mode_of(const PciAddress& address) const;
  std::vector<ErrorCount> counters_of(const PciAddress& address) const;
  std::optional<std::string> slot_of(const PciPath& path) const;
  std::optional<std::string> driver_of(const PciAddress& address) const;

  // Whether another process has a ROCm compute queue on this GPU.
  std::optional<bool> has_compute_queues(const PciAddress& address) const;

  Path folder_of(const PciAddress& address) const;

 private:
  PciDevice device_at(const PciAddress& address) const;

  Path root_;
  bool live_;
};

}  // namespace pcie_bandwidth::topology
