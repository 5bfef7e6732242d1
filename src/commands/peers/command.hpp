#pragma once

#include "commands/peers/peers.hpp"
#include "commands/spec.hpp"

namespace pcie_bandwidth::commands {

CommandSpec peers_command();

// In `Request::own`.
struct PeersOptions {
  std::optional<unsigned> expected_nvlinks;

  bool operator==(const PeersOptions&) const = default;
};

// The rates of each pair.
std::vector<OwnFigure> peers_figures(const Run& run);

}  // namespace pcie_bandwidth::commands

namespace pcie_bandwidth::formats {

void peers_fields(Fields& field, Extras& own);

namespace view {
void peers_page(Page& page, const Run& run);
}

namespace csv {
void peers_rows(Table& table, const Run& run);
}

namespace prometheus {
void peers_metrics(Metrics& metrics, const Run& run);
}

namespace junit {
void peers_cases(Suite& suite, const Run& run);
}

}  // namespace pcie_bandwidth::formats
