#pragma once

#include "commands/report/fleet_model.hpp"
#include "formats/view/page.hpp"

namespace pcie_bandwidth::formats::view {

// Every host: a table with a row for each host and model, or where it can, a fold for each host.
Folds hosts_of(const Fleet& fleet);

// Worst first.
std::vector<Notice> every_notice_of(const FleetHost& host);

// The same, but findings of one code and severity are told once.
std::vector<Notice> notices_of(const FleetHost& host);

}  // namespace pcie_bandwidth::formats::view
