#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/document.hpp"

namespace pcie_bandwidth::cli {

struct SavedRuns {
  std::optional<Document> document;  // unknown if no file was good; there is an error then
  std::vector<std::string> errors;   // a sentence for each bad file or folder, naming it
};

// One file gives its Run, as it was live; several give a Fleet. A folder stands for the .json
// files in it and below it.
SavedRuns report_on(const std::vector<std::filesystem::path>& inputs);

// Throws BadRequest for a bad file, or if the runs have no case in common.
Comparison compare_files(const std::filesystem::path& before, const std::filesystem::path& after,
                         double tolerance);

}  // namespace pcie_bandwidth::cli
