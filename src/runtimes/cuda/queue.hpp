#pragma once

#include <memory>

#include "runtimes/cuda/context.hpp"

namespace pcie_bandwidth::cuda {

std::unique_ptr<Queue> make_stream(Context& context);

// For the streams of `from`.
std::unique_ptr<PeerAccess> enable_peer_access(Context& from, Context& to);

}  // namespace pcie_bandwidth::cuda
