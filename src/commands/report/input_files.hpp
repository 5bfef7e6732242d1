#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace pcie_bandwidth::commands {

// Each file once, however it was named. A folder stands for the .json files in it and below it.
// Adds a sentence to `errors` for each folder that is empty or cannot be read.
std::vector<std::filesystem::path> files_in(const std::vector<std::string>& inputs,
                                            std::vector<std::string>& errors);

}  // namespace pcie_bandwidth::commands
