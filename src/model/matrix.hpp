#pragma once

#include <optional>
#include <vector>

#include "model/ids.hpp"
#include "model/pci_address.hpp"
#include "model/result.hpp"

namespace pcie_bandwidth {

// One GPU fed from one node, or from one core of -c.
struct MatrixCell {
  GpuIndex gpu{};
  Placement placement;
  std::optional<Rate> h2d;
  std::optional<Rate> d2h;
  bool best = false;              // the one to use for this GPU
  bool equal_to_best = false;     // no slower than the noise explains; true for the best too
  std::optional<double> penalty;  // 0.25 is 25% below the best, over the directions measured

  bool operator==(const MatrixCell&) const = default;
};

struct Matrix {
  bool by_core = false;           // the columns are the cores of -c, not nodes
  std::vector<MatrixCell> cells;  // by GPU, then by column

  bool operator==(const Matrix&) const = default;
};

// Where to feed a GPU from: the stuff of the `-g ... -c ...` and `numactl` lines.
struct Recommendation {
  std::optional<GpuIndex> gpu;  // unknown without OpenCL; -g then takes the address
  std::optional<PciAddress> pci;
  CoreId core{};
  std::optional<NodeId> core_node;
  std::optional<NodeId> memory_node;  // differs from `core_node` when that has no CPUs to offer

  bool operator==(const Recommendation&) const = default;
};

}  // namespace pcie_bandwidth
