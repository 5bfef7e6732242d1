#pragma once

#include "runner/run_machine.hpp"

namespace pcie_bandwidth::commands {

CommandTraits traits_of(Command command);

// Any command that looks at this machine. Fills in the request's traits.
Run run_command(Request request, runner::Machine& machine, const runner::Observer& observer);

}  // namespace pcie_bandwidth::commands
