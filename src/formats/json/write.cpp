#include <fmt/core.h>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>
#include "formats/json.hpp"

namespace pcie_bandwidth::formats::json {
namespace {

// Writes as it goes, since a tree of a large fleet would take ten times the memory of its text.
// Lists of plain values stay on one line.
class Writer final : public Fields {
 public:
  Writer() : Fields(false) {}

  std::string text_of(const Walk& walk) && {
    open('{');
    walk(*this);
    close('}', true);
    text_ += '\n';
    return std::move(text_);
  }

 private:
  bool enter(const char* name, Use /*use*/) override {
    if (text_.back() != '{') text_ += ',';
    begin_line();
    text_.append("\"").append(name).append("\": ");
    return true;
  }
  void enter_item(std::size_t position) override {
    if (position > 0) text_ += ',';
  }
  void leave() override {}

  void open_struct(const std::type_info& /*type*/, bool flattened) override {
    if (flattened) return;
    if (text_.back() != ' ') begin_line();
    open('{');
  }
  void close_struct(bool flattened) override {
    if (!flattened) close('}', true);
  }
  std::size_t open_list(std::size_t length) override {
    open('[');
    return length;
  }
  void close_list() override { close(']', text_.back() == '}'); }

  bool is_known(bool known) override {
    if (!known) put("null");
    return known;
  }
  bool truth(bool value) override {
    put(value ? "true" : "false");
    return value;
  }
  std::uint64_t whole(std::uint64_t value, std::uint64_t /*highest*/) override {
    put(std::to_string(value));
    return value;
  }
  double real(double value, bool /*may_be_negative*/) override {
    put(std::isfinite(value) ? fmt::format("{}", value) : "null");
    return value;
  }
  std::string text(const std::string& value) override {
    put_text(value);
    return value;
  }
  std::size_t choice(std::size_t position, std::span<const std::string_view> names,
                     const std::type_info& /*type*/) override {
    put_text(names[position]);
    return position;
  }
  PciAddress address(PciAddress value) override {
    put_text(to_string(value));
    return value;
  }
  std::chrono::sys_seconds time(std::chrono::sys_seconds value) override {
    put_text(utc_text(value));
    return value;
  }

  void put(std::string_view value) { text_.append(text_.back() == ',' ? " " : "").append(value); }

  // All in ASCII, so that no control character of any kind reaches a terminal.
  void put_text(std::string_view value) {
    put(nlohmann::json(value).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
  }

  void open(char bracket) {
    text_ += bracket;
    ++depth_;
  }

  void close(char bracket, bool on_new_line) {
    --depth_;
    if (on_new_line) begin_line();
    text_ += bracket;
  }

  void begin_line() { text_.append("\n").append(2 * depth_, ' '); }

  std::string text_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string write(const Walk& walk) { return Writer().text_of(walk); }

}  // namespace pcie_bandwidth::formats::json
