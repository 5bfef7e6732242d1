#pragma once

#include "runner/session.hpp"

namespace pcie_bandwidth::runner {

enum class OtherPinning { try_it, leave_it };

// Measures the run's result at this position again if it would count against its GPU.
void look_again_if_doubtful(Session& session, std::size_t position, Bytes capacity,
                            OtherPinning other_pinning);

}  // namespace pcie_bandwidth::runner
