#pragma once

#include "commands/spec.hpp"

namespace pcie_bandwidth::commands {

CommandSpec measure_command();

}  // namespace pcie_bandwidth::commands

namespace pcie_bandwidth::formats {

void measure_fields(Fields& field, Extras& own);

namespace view {
void measure_page(Page& page, const Run& run);
}

}  // namespace pcie_bandwidth::formats
