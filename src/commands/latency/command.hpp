#pragma once

#include "commands/spec.hpp"

namespace pcie_bandwidth::commands {

CommandSpec latency_command();

}  // namespace pcie_bandwidth::commands

namespace pcie_bandwidth::formats {

namespace view {
void latency_page(Page& page, const Run& run);
}

namespace csv {
void latency_rows(Table& table, const Run& run);
}

namespace prometheus {
void latency_metrics(Metrics& metrics, const Run& run);
}

}  // namespace pcie_bandwidth::formats
