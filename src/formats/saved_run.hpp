#pragma once

#include <string_view>

#include "model/run.hpp"

namespace pcie_bandwidth::formats {

inline constexpr Bytes largest_saved_run = 256_MiB;

// Reads what the `json` format wrote for a run. Throws BadRequest with a clause that gives the
// cause ("it is cut short"), for the caller to put after the file's name.
Run parse_run(std::string_view text);

}  // namespace pcie_bandwidth::formats
