#pragma once

#include "commands/matrix/matrix.hpp"
#include "commands/spec.hpp"

namespace pcie_bandwidth::commands {

CommandSpec matrix_command();

}  // namespace pcie_bandwidth::commands

namespace pcie_bandwidth::formats {

void matrix_fields(Fields& field, Extras& own);

namespace view {
void matrix_page(Page& page, const Run& run);
}

}  // namespace pcie_bandwidth::formats
