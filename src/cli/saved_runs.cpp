#include "cli/saved_runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <set>

#include "commands/compare/compare.hpp"
#include "commands/report/fleet.hpp"
#include "formats/saved_run.hpp"
#include "model/errors.hpp"
#include "model/text.hpp"

namespace pcie_bandwidth::cli {
namespace {

namespace fs = std::filesystem;

std::string cannot_read(const fs::path& path, std::string_view cause) {
  return fmt::format("cannot read {}: {}", path.string(), cause);
}

void refuse_if_too_large(std::uintmax_t size) {
  if (Bytes(size) > formats::largest_saved_run) {
    throw BadRequest("it is larger than " + to_string(formats::largest_saved_run));
  }
}

// In pieces, since a pipe does not tell its size.
std::string contents_of(const fs::path& path) {
  std::error_code unknown_size;
  const auto size = fs::file_size(path, unknown_size);
  std::string text;
  if (!unknown_size) {
    refuse_if_too_large(size);
    text.reserve(size);
  }
  std::ifstream file(path, std::ios::binary);
  std::array<char, 65536> piece;
  while (file) {
    file.read(piece.data(), piece.size());
    refuse_if_too_large(text.size() + file.gcount());
    text.append(piece.data(), file.gcount());
  }
  if (!file.eof()) throw BadRequest(lower_case(std::generic_category().message(errno)));
  return text;
}

Run read_run(const fs::path& path) {
  try {
    return formats::parse_run(contents_of(path));
  } catch (const BadRequest& error) {
    throw BadRequest(cannot_read(path, error.what()));
  }
}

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

// Each file once, however it was named.
std::vector<fs::path> files_in(const std::vector<fs::path>& inputs,
                               std::vector<std::string>& errors) {
  std::vector<fs::path> files;
  for (const fs::path& input : inputs) {
    std::error_code unknown_type;
    if (!fs::is_directory(input, unknown_type)) {
      files.push_back(input);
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

}  // namespace

SavedRuns report_on(const std::vector<fs::path>& inputs) {
  SavedRuns saved;
  std::vector<commands::RunDigest> digests;
  for (const fs::path& file : files_in(inputs, saved.errors)) {
    try {
      Run run = read_run(file);
      digests.push_back(commands::digest_of(run, file));
      saved.document = std::move(run);
    } catch (const BadRequest& error) {
      saved.errors.emplace_back(error.what());
    }
  }
  if (digests.size() > 1) saved.document = commands::fleet_of(std::move(digests));
  return saved;
}

Comparison compare_files(const fs::path& before, const fs::path& after, double tolerance) {
  const Run old_run = read_run(before);
  Comparison comparison = commands::compare(old_run, read_run(after), tolerance);
  comparison.before.file = before;
  comparison.after.file = after;
  const bool has_cases =
      std::ranges::any_of(comparison.gpus, [](const auto& gpu) { return !gpu.cases.empty(); });
  // A machine whose only GPU has gone leaves nothing to match, and that is the worst regression.
  const bool repeated = comparison.before.command == comparison.after.command;
  if (!has_cases && !(repeated && is_regression(comparison))) {
    throw BadRequest(fmt::format(
        "{} and {} have no case in common; compare runs of the same command, GPUs and options",
        before.string(), after.string()));
  }
  return comparison;
}

}  // namespace pcie_bandwidth::cli
