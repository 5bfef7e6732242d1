#pragma once

#include "runner/session.hpp"

namespace pcie_bandwidth::commands::peers {

runner::Answer run_peers(runner::Session& session);

}  // namespace pcie_bandwidth::commands::peers
