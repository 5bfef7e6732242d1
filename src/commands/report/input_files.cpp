#include "commands/report/input_files.hpp"

#include <algorithm>
#include <set>

#include "commands/saved_run.hpp"
#include "model/text.hpp"

namespace pcie_bandwidth::commands {
namespace {

namespace fs = std::filesystem;

// Passes over hidden names, which are temporary files and the like, and over pipes, which would
// block. Links to folders are not followed, so there are no loops.
void list_folder(const fs::path& folder, std::vector<fs::path>& files,
                 std::vector<std::string>& errors) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    if (path.filename().string().starts_with('.')) continue;
    std::error_code unknown_type;
    if (entry->is_directory(unknown_type)) {
      if (!entry->is_symlink(unknown_type)) list_folder(path, files, errors);
    } else if (lower_case(path.extension().string()) == ".json" && !entry->is_other(unknown_type)) {
      files.push_back(path);
    }
  }
  if (error) errors.push_back(cannot_read(folder, lower_case(error.message())));
}

}  // namespace

std::vector<fs::path> files_in(const std::vector<std::string>& inputs,
                               std::vector<std::string>& errors) {
  std::vector<fs::path> files;
  for (const std::string& input : inputs) {
    std::error_code unknown_type;
    if (!fs::is_directory(input, unknown_type)) {
      files.emplace_back(input);
      continue;
    }
    const std::size_t known_files = files.size();
    const std::size_t known_errors = errors.size();
    list_folder(input, files, errors);
    std::sort(files.begin() + static_cast<long>(known_files), files.end());
    if (files.size() == known_files && errors.size() == known_errors) {
      errors.push_back(cannot_read(input, "it holds no .json file"));
    }
  }
  std::set<std::string> seen;
  std::erase_if(files, [&](const fs::path& file) {
    std::error_code unresolved;
    const fs::path real = fs::canonical(file, unresolved);
    return !seen.insert(unresolved ? file : real).second;
  });
  return files;
}

}  // namespace pcie_bandwidth::commands
