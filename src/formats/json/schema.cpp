#include <cxxabi.h>
#include <fmt/format.h>
#include <cctype>
#include <cstdlib>
#include <map>
#include <memory>
#include "formats/json.hpp"

namespace pcie_bandwidth::formats::json {
namespace {

constexpr std::string_view schema_frame = R"({{
  "$schema": "http://json-schema.org/draft-07/schema#",
  "title": "PCIeBandwidth's JSON output",
  "description": "A run, a fleet or a comparison. formats.md explains each field. Later versions add fields, so unknown ones are allowed.",
  "type": "object",
  "required": ["schema_version", "command"],
  "allOf": [{}],
  "definitions": {{
{}
  }}
}}
)";

// "link_mode" for LinkMode.
std::string definition_name(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  const std::string_view qualified = demangled.get();
  std::string name;
  for (const char letter : qualified.substr(qualified.rfind(':') + 1)) {
    if (std::isupper(letter) != 0 && !name.empty()) name += '_';
    name += static_cast<char>(std::tolower(letter));
  }
  return name;
}

std::string reference_to(std::string_view name) {
  return fmt::format(R"({{"$ref": "#/definitions/{}"}})", name);
}

// Gives every optional a value and every list an item, and notes the types that it meets.
class SchemaWriter final : public Fields {
 public:
  SchemaWriter() : Fields(true) {}

  std::string define(std::string_view name, const Walk& walk) {
    objects_.push_back({std::string(name)});
    walk(*this);
    return close_object();
  }

  std::string definitions() const {
    std::vector<std::string> entries;
    entries.reserve(definitions_.size());
    for (const auto& [name, schema] : definitions_) {
      entries.push_back(fmt::format(R"(    "{}": {})", name, schema));
    }
    return fmt::format("{}", fmt::join(entries, ",\n"));
  }

 private:
  struct Object {
    std::string name;
    std::vector<std::string> required;
    std::vector<std::string> properties;
  };

  struct Place {
    const char* name = nullptr;  // null for an item of a list
    Use use = Use::usual;
    bool nullable = false;
  };

  bool enter(const char* name, Use use) override {
    places_.push_back({name, use});
    return true;
  }
  void enter_item(std::size_t /*position*/) override { places_.emplace_back(); }
  void leave() override {
    const Place place = places_.back();
    places_.pop_back();
    if (place.nullable) latest_ = fmt::format(R"({{"anyOf": [{{"type": "null"}}, {}]}})", latest_);
    if (place.name == nullptr) return;
    Object& object = objects_.back();
    object.properties.push_back(fmt::format(R"(        "{}": {})", place.name, latest_));
    if (place.use != Use::added) object.required.push_back(fmt::format(R"("{}")", place.name));
  }

  void open_struct(const std::type_info& type, bool flattened) override {
    if (!flattened) objects_.push_back({definition_name(type)});
  }
  void close_struct(bool flattened) override {
    if (!flattened) latest_ = close_object();
  }
  std::size_t open_list(std::size_t /*length*/) override { return 1; }
  void close_list() override {
    latest_ = fmt::format(R"({{"type": "array", "items": {}}})", latest_);
  }

  bool is_known(bool /*known*/) override { return places_.back().nullable = true; }
  bool truth(bool value) override {
    latest_ = R"({"type": "boolean"})";
    return value;
  }
  std::uint64_t whole(std::uint64_t value, std::uint64_t /*highest*/) override {
    latest_ = is_constant() ? fmt::format(R"({{"const": {}}})", value)
                            : R"({"type": "integer", "minimum": 0})";
    return value;
  }
  double real(double value, bool may_be_negative) override {
    latest_ = may_be_negative ? R"({"type": "number"})" : R"({"type": "number", "minimum": 0})";
    return value;
  }
  std::string text(const std::string& value) override {
    latest_ = R"({"type": "string"})";
    return value;
  }
  std::size_t choice(std::size_t position, std::span<const std::string_view> names,
                     const std::type_info& type) override {
    latest_ = is_constant()
                  ? fmt::format(R"({{"const": "{}"}})", names[position])
                  : defined(definition_name(type),
                            fmt::format(R"({{"enum": ["{}"]}})", fmt::join(names, R"(", ")")));
    return position;
  }
  PciAddress address(PciAddress value) override {
    latest_ = defined(
        "pci",
        R"({"type": "string", "pattern": "^[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\\.[0-7]$"})");
    return value;
  }
  std::chrono::sys_seconds time(std::chrono::sys_seconds value) override {
    latest_ = R"({"type": "string", "format": "date-time"})";
    return value;
  }

  bool is_constant() const { return places_.back().use == Use::constant; }

  std::string defined(const std::string& name, std::string schema) {
    definitions_[name] = std::move(schema);
    return reference_to(name);
  }

  std::string close_object() {
    const Object object = std::move(objects_.back());
    objects_.pop_back();
    return defined(object.name, fmt::format("{{\n      \"type\": \"object\",\n"
                                            "      \"required\": [{}],\n"
                                            "      \"properties\": {{\n{}\n      }}\n    }}",
                                            fmt::join(object.required, ", "),
                                            fmt::join(object.properties, ",\n")));
  }

  std::vector<Object> objects_;
  std::vector<Place> places_;
  std::string latest_;  // the schema of the value that was walked last
  std::map<std::string, std::string> definitions_;
};

}  // namespace

std::string schema_of(const Walk& run, const std::vector<Shape>& others) {
  SchemaWriter writer;
  std::string choice = writer.define("run", run);
  for (const Shape& shape : others) {
    choice = fmt::format(R"({{
    "if": {{"properties": {{"command": {{"const": "{}"}}}}}},
    "then": {},
    "else": {}}})",
                         shape.command, writer.define(shape.command, shape.walk), choice);
  }
  return fmt::format(schema_frame, choice, writer.definitions());
}

}  // namespace pcie_bandwidth::formats::json
