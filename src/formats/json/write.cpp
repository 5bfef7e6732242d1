#include <fmt/core.h>

#include <cmath>
#include <iterator>
#include <nlohmann/json.hpp>

#include "formats/json/summary_fields.hpp"
#include "formats/machine_formats.hpp"
#include "formats/plain_value.hpp"

namespace pcie_bandwidth::formats {
namespace json {
namespace {

// Writes as it goes, since a tree of a large fleet would take ten times the memory of its text.
// Lists of plain values stay on one line.
class Writer {
 public:
  std::string text_of(const auto& document) && {
    write(document);
    text_ += '\n';
    return std::move(text_);
  }

  void operator()(std::string_view name, const auto& value) {
    begin_item();
    text_.append("\"").append(name).append("\": ");
    write(value);
  }
  void required(std::string_view name, const auto& value) { (*this)(name, value); }
  void derived(std::string_view name, const auto& value) { (*this)(name, value); }
  void flattened(const auto& value) { describe(*this, value); }

 private:
  template <typename Value>
  void write(const Value& value) {
    if constexpr (PlainText<Value>) {
      write_text(plain(value));
    } else if constexpr (Plain<Value>) {
      write_number(plain(value));
    } else {
      open('{');
      describe(*this, value);
      close('}');
    }
  }

  template <typename Value>
  void write(const std::optional<Value>& value) {
    if (value) return write(*value);
    text_ += "null";
  }

  template <typename Value>
  void write(const std::vector<Value>& values) {
    open('[');
    for (const Value& value : values) {
      if constexpr (Plain<Value>) {
        if (text_.back() != '[') text_ += ", ";
      } else {
        begin_item();
      }
      write(value);
    }
    close(']', !Plain<Value> && !values.empty());
  }

  // All in ASCII, so that no control character of any kind reaches a terminal.
  void write_text(std::string_view text) {
    text_ += nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  }

  void write_number(auto number) {
    if (std::isfinite(static_cast<double>(number))) {
      fmt::format_to(std::back_inserter(text_), "{}", number);
    } else {
      text_ += "null";
    }
  }

  void open(char bracket) {
    text_ += bracket;
    ++depth_;
  }

  void close(char bracket, bool on_new_line = true) {
    --depth_;
    if (on_new_line) begin_line();
    text_ += bracket;
  }

  void begin_item() {
    if (text_.back() != '{' && text_.back() != '[') text_ += ',';
    begin_line();
  }

  void begin_line() { text_.append("\n").append(2 * depth_, ' '); }

  std::string text_;
  std::size_t depth_ = 0;
};

}  // namespace
}  // namespace json

std::string render_json(const Document& document) {
  return std::visit([](const auto& shape) { return json::Writer().text_of(shape); }, document);
}

}  // namespace pcie_bandwidth::formats
