#pragma once

#include "commands/matrix/matrix.hpp"
#include "runner/session.hpp"

namespace pcie_bandwidth::commands {

runner::Answer run_matrix(runner::Session& session);

}  // namespace pcie_bandwidth::commands
