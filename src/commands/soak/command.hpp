#pragma once

#include "commands/spec.hpp"

namespace pcie_bandwidth::commands {

CommandSpec soak_command();

}  // namespace pcie_bandwidth::commands

namespace pcie_bandwidth::formats {

namespace view {
void soak_page(Page& page, const Run& run);
}

namespace prometheus {
void soak_metrics(Metrics& metrics, const Run& run);
}

}  // namespace pcie_bandwidth::formats
