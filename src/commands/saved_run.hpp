#pragma once

#include <string>
#include <string_view>
#include "model/run.hpp"

namespace pcie_bandwidth::commands {

inline constexpr Bytes largest_saved_run = 256_MiB;

// Reads what the `json` format wrote for a run. Throws BadRequest with a clause that gives the
// cause ("it is cut short"), for the caller to put after the file's name.
Run parse_run(std::string_view text);

// Throws BadRequest with a sentence that names the file and the cause.
Run read_run(const std::string& path);

std::string cannot_read(const std::string& path, std::string_view cause);

// The text of docs/result.schema.json.
std::string result_schema();

}  // namespace pcie_bandwidth::commands
