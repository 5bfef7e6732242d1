#pragma once

#include "commands/spec.hpp"

namespace pcie_bandwidth::commands {

CommandSpec check_command();

}  // namespace pcie_bandwidth::commands

namespace pcie_bandwidth::formats::view {

void check_page(Page& page, const Run& run);

}  // namespace pcie_bandwidth::formats::view
