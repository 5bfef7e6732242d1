#pragma once

#include "topology/files.hpp"
#include "topology/hwloc_topology.hpp"

namespace pcie_bandwidth::topology {

// Loads an lstopo export with all its PCI devices. Throws BadRequest, naming the file.
Topology load_export(const Path& file);

}  // namespace pcie_bandwidth::topology
