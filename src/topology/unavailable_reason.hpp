#pragma once

#include "topology/files.hpp"
#include "topology/pci_path.hpp"

namespace pcie_bandwidth::topology {

enum class Access { open, denied, withheld };

// What is known about a device on the bus that OpenCL lacks.
struct Clues {
  PciVendor maker = PciVendor::unknown;
  GpuKind kind = GpuKind::discrete;
  std::optional<std::string> kernel_driver;
  bool runtime_works = false;  // OpenCL offers another GPU of this maker
  bool mig = false;
  Access access = Access::open;
};

UnavailableReason explain_absence(const Clues& clues);

// Whether this process could use the GPU's device files. `root` holds dev and proc, and `folder`
// is the GPU's in sysfs. Opens nothing, since that would start the GPU.
Access access_to(const Path& root, const Path& folder, const Clues& clues);

}  // namespace pcie_bandwidth::topology
