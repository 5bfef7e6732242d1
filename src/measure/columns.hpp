#pragma once

#include "session.hpp"

namespace pcie_bandwidth::measure {

// The seats from which to try a GPU: one for each core of -c or, without it, for each allowed
// node that has memory. A node without CPUs is fed from the GPU's usual core.
std::vector<Seat> columns_for(const Session& session, const Seat& usual);

// Measures a GPU from each seat, copying in each flow, and ranks the seats. Slower ones are
// measured twice.
std::vector<MatrixCell> compare_columns(Session& session, const std::vector<Seat>& columns,
                                        const std::vector<Flow>& flows, Copying copying);

}  // namespace pcie_bandwidth::measure
