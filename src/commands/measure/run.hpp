#pragma once

#include "runner/session.hpp"

namespace pcie_bandwidth::commands {

runner::Answer run_measure(runner::Session& session);

}  // namespace pcie_bandwidth::commands
