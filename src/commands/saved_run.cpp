#include "commands/saved_run.hpp"
#include <fmt/core.h>
#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include "commands/run_document.hpp"
#include "commands/table.hpp"
#include "formats/json.hpp"
#include "model/errors.hpp"
#include "model/text.hpp"

namespace pcie_bandwidth::commands {
namespace {

void refuse_if_too_large(std::uintmax_t size) {
  if (Bytes(size) > largest_saved_run) {
    throw BadRequest("it is larger than " + to_string(largest_saved_run));
  }
}

// In pieces, since a pipe does not tell its size.
std::string contents_of(const std::filesystem::path& path) {
  std::error_code unknown_size;
  const auto size = std::filesystem::file_size(path, unknown_size);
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

void refuse_other_documents(formats::Fields& field) {
  std::optional<Command> command;
  field("command", command);
  if (!command) throw BadRequest("it is not a run that PCIeBandwidth saved as JSON");
  const CommandSpec* spec = find_command(*command);
  if (spec == nullptr)
    throw BadRequest("its field command has a value that this version does not know");
  if (spec->document_fields != nullptr) {
    throw BadRequest(fmt::format("it is the output of `{}`, not a saved run", name_of(*command)));
  }
}

}  // namespace

std::string cannot_read(const std::string& path, std::string_view cause) {
  return fmt::format("cannot read {}: {}", path, cause);
}

Run parse_run(std::string_view text) {
  Run run;
  formats::json::read(text, [&](formats::Fields& field) {
    refuse_other_documents(field);
    describe_run(field, run);
  });
  return run;
}

Run read_run(const std::string& path) {
  try {
    return parse_run(contents_of(path));
  } catch (const BadRequest& error) {
    throw BadRequest(cannot_read(path, error.what()));
  }
}

std::string result_schema() {
  std::vector<formats::json::Shape> others;
  for (const CommandSpec& spec : command_table()) {
    if (spec.document_fields == nullptr) continue;
    others.push_back({name_of(spec.command), spec.document_fields});
  }
  Run run;
  return formats::json::schema_of([&](formats::Fields& field) { describe_run(field, run); },
                                  others);
}

}  // namespace pcie_bandwidth::commands
