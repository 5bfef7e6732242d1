#pragma once

#include "commands/contention/contention.hpp"
#include "commands/spec.hpp"

namespace pcie_bandwidth::commands {

CommandSpec contention_command();

// The total of each direction.
std::vector<OwnFigure> contention_figures(const Run& run);

}  // namespace pcie_bandwidth::commands

namespace pcie_bandwidth::formats {

void contention_fields(Fields& field, Extras& own);

namespace view {
void contention_page(Page& page, const Run& run);
}

namespace prometheus {
void contention_metrics(Metrics& metrics, const Run& run);
}

}  // namespace pcie_bandwidth::formats
