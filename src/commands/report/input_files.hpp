#pragma once

#include <string>
#include <vector>

#include "commands/saved_run.hpp"

namespace pcie_bandwidth::commands {

// Passes on every run in these files and folders, each file once however it was named, and returns
// what could not be read. Throws BadRequest if an -o file would replace an input.
std::vector<Unreadable> read_inputs(const Context& context, const std::vector<std::string>& inputs,
                                    const RunTaker& take);

}  // namespace pcie_bandwidth::commands
