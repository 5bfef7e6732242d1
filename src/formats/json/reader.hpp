#pragma once

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>
#include <variant>

#include "formats/json/run_fields.hpp"
#include "formats/plain_value.hpp"
#include "model/errors.hpp"

namespace pcie_bandwidth::formats::json {

using Json = nlohmann::json;

// Fills model values from one place in a JSON tree. Throws BadRequest, naming the place.
class Reader {
 public:
  explicit Reader(const Json& root) : json_(root) {}

  void operator()(const char* name, auto& value) const {
    if (const Json* member = find(name)) Reader(*member, this, name).read(value);
  }
  void required(const char* name, auto& value) const {
    if (find(name) == nullptr) Reader(json_, this, name).refuse("is missing");
    (*this)(name, value);
  }
  void derived(const char* /*name*/, const auto& /*value*/) const {}
  void flattened(auto& value) const { describe(*this, value); }

 private:
  using Step = std::variant<const char*, std::size_t>;

  // Far beyond any real rate or ratio, and small enough that sums and products stay finite.
  static constexpr double largest_real = 1e15;
  // Over thirty years, and small enough that two durations can be added.
  static constexpr std::int64_t longest_ns = 1'000'000'000'000'000'000;

  Reader(const Json& json, const Reader* parent, Step step)
      : json_(json), parent_(parent), step_(step) {}

  template <typename Value>
  void read(Value& value) const {
    if constexpr (NamedEnum<Value>) {
      value = known(from_name<Value>(text()), "has a value that this version does not know");
    } else if constexpr (Id<Value>) {
      value = Value{whole<unsigned>()};
    } else if constexpr (std::integral<Value>) {
      value = whole<Value>();
    } else {
      if (!json_.is_object()) refuse("is not an object");
      describe(*this, value);
    }
  }

  template <typename Value>
  void read(std::optional<Value>& value) const {
    if (!json_.is_null()) read(value.emplace());
  }

  template <typename Value>
  void read(std::vector<Value>& values) const {
    if (!json_.is_array()) refuse("is not a list");
    for (const Json& item : json_) {
      const Reader reader(item, this, values.size());
      reader.read(values.emplace_back());
    }
  }

  void read(bool& value) const {
    if (!json_.is_boolean()) refuse("is not true or false");
    value = json_.get<bool>();
  }
  void read(double& value) const { value = real(-largest_real); }
  void read(std::string& value) const { value = text(); }
  void read(Rate& rate) const { rate = Rate::from_gb_s(real(0)); }
  void read(Bytes& size) const { size = Bytes(whole<std::uint64_t>()); }
  void read(Duration& time) const { time = Duration(whole(longest_ns)); }
  void read(PciAddress& address) const {
    address = known(parse_pci_address(text()), "is not a PCI address");
  }
  void read(std::chrono::sys_seconds& time) const {
    time = known(parse_utc(text()), "is not a time like 2026-03-01T09:30:00Z");
  }

  const Json* find(const char* name) const {
    const auto member = json_.find(name);
    return member == json_.end() || member->is_null() ? nullptr : &*member;
  }

  const std::string& text() const {
    if (!json_.is_string()) refuse("is not text");
    return json_.get_ref<const std::string&>();
  }

  double real(double lowest) const {
    if (!json_.is_number()) refuse("is not a number");
    const auto number = json_.get<double>();
    if (number < lowest || number > largest_real) refuse("is out of range");
    return number;
  }

  // Tools that hold every number as a double may have rewritten 4096 as 4096.0.
  template <typename Whole>
  Whole whole(Whole highest = std::numeric_limits<Whole>::max()) const {
    if (!json_.is_number_unsigned() && std::trunc(real(0)) != real(0)) {
      refuse("is not a whole number");
    }
    const auto number = json_.get<std::uint64_t>();
    if (std::cmp_greater(number, highest)) refuse("is out of range");
    return static_cast<Whole>(number);
  }

  template <typename Value>
  Value known(const std::optional<Value>& value, std::string_view complaint) const {
    if (!value) refuse(complaint);
    return *value;
  }

  [[noreturn]] void refuse(std::string_view complaint) const {
    throw BadRequest(fmt::format("its field {} {}", path(), complaint));
  }

  std::string path() const {
    if (parent_ == nullptr) return {};
    const std::string above = parent_->path();
    if (const auto* position = std::get_if<std::size_t>(&step_)) {
      return fmt::format("{}[{}]", above, *position);
    }
    return fmt::format("{}{}{}", above, above.empty() ? "" : ".", std::get<const char*>(step_));
  }

  const Json& json_;
  const Reader* parent_ = nullptr;
  Step step_;
};

}  // namespace pcie_bandwidth::formats::json
