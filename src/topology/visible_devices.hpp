#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "topology/pci_path.hpp"

// The variables by which a user or a scheduler hides GPUs from a maker's runtime.
namespace pcie_bandwidth::topology {

struct VisibleDevices {
  std::string variable;
  std::set<std::size_t> indexes;
  std::size_t count = 0;  // of the cards that it asks for, by index or by UUID
};

// The list ends before the first entry that is none of the maker's `cards`, as in "0,-1,1".
VisibleDevices parse_visible_devices(std::string_view list, std::size_t cards);

// Of this maker's variables that are set, the one that asks for the fewest cards.
std::optional<VisibleDevices> visible_devices(PciVendor maker, std::size_t cards);

}  // namespace pcie_bandwidth::topology
