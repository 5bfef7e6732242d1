#include <algorithm>

#include "formats/json/reader.hpp"
#include "formats/saved_run.hpp"
#include "model/text.hpp"

namespace pcie_bandwidth::formats {
namespace {

using json::Json;

constexpr int deepest_nesting = 64;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr const char* not_ours = "it is not a run that PCIeBandwidth saved as JSON";

// Before parsing, which would first build the whole tree.
void refuse_deep_nesting(std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (std::size_t position = 0; position < text.size(); ++position) {
    const char letter = text[position];
    if (letter == '"') {
      quoted = !quoted;
    } else if (quoted) {
      if (letter == '\\') ++position;
    } else if (letter == '}' || letter == ']') {
      --depth;
    } else if ((letter == '{' || letter == '[') && ++depth > deepest_nesting) {
      throw BadRequest(fmt::format("it is nested deeper than {} levels", deepest_nesting));
    }
  }
}

std::string syntax_fault(std::string_view text, std::size_t bytes_read) {
  if (bytes_read > text.size()) return "it is cut short";
  const std::string_view before = text.substr(0, bytes_read - 1);
  const auto line = std::ranges::count(before, '\n') + 1;
  if (Json::accept(before)) {
    return fmt::format("it goes on at line {} after its JSON ends; save one run in a file", line);
  }
  return fmt::format("it is not valid JSON at line {}", line);
}

Json parse_object(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw BadRequest("it is in UTF-16; save it as UTF-8");
  }
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  const std::string_view content = trimmed(text);
  if (content.empty()) throw BadRequest("it is empty");
  refuse_deep_nesting(content);
  if (!content.starts_with('{')) throw BadRequest(not_ours);
  // A tree takes many times the size of its text, so build none for some other program's file.
  if (content.find("schema_version") == std::string_view::npos && Json::accept(content)) {
    throw BadRequest(not_ours);
  }
  text = {text.begin(), content.end()};
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    throw BadRequest(syntax_fault(text, error.byte));
  } catch (const Json::out_of_range&) {
    throw BadRequest("it has a number that is out of range");
  }
}

void refuse_other_shapes(const Json& root) {
  if (!root.contains("schema_version")) throw BadRequest(not_ours);
  const json::Reader reader(root);
  unsigned version = 0;
  reader.required("schema_version", version);
  if (version > json::schema_version) {
    throw BadRequest(fmt::format(
        "it has schema version {}, newer than this program's {}; use a newer PCIeBandwidth",
        version, json::schema_version));
  }
  if (version == 0 || !root.contains("command")) throw BadRequest(not_ours);
  Command command{};
  reader.required("command", command);
  if (command == Command::report || command == Command::compare) {
    throw BadRequest(fmt::format("it is the output of `{}`, not a saved run", name_of(command)));
  }
}

}  // namespace

Run parse_run(std::string_view text) {
  const Json root = parse_object(text);
  refuse_other_shapes(root);
  Run run;
  json::Reader(root).flattened(run);
  return run;
}

}  // namespace pcie_bandwidth::formats
