#pragma once

#include "runner/session.hpp"

namespace pcie_bandwidth::commands {

// The bindings from which to try a GPU: one for each core of -c or, without it, for each allowed
// node that has memory. A node without CPUs is fed from the GPU's usual core.
std::vector<runner::GpuBinding> candidate_placements(const runner::Session& session,
                                                     const runner::GpuBinding& usual);

// Measures a GPU from each binding, copying in each flow, and ranks the bindings. Slower ones are
// measured twice.
std::vector<MatrixCell> compare_columns(runner::Session& session,
                                        const std::vector<runner::GpuBinding>& columns,
                                        const std::vector<Flow>& flows,
                                        runner::TransferConfig copying);

}  // namespace pcie_bandwidth::commands
