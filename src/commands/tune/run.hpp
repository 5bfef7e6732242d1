#pragma once

#include "commands/tune/tuning.hpp"
#include "runner/session.hpp"

namespace pcie_bandwidth::commands {

runner::Answer run_tune(runner::Session& session);

}  // namespace pcie_bandwidth::commands
