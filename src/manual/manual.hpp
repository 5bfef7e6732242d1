#pragma once

#include <string>

namespace pcie_bandwidth::manual {

std::string manual_page();  // in roff
std::string bash_completion();

}  // namespace pcie_bandwidth::manual
