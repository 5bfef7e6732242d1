#pragma once

#include <gtest/gtest.h>

#include <random>
#include <typeinfo>

#include "formats/json/run_fields.hpp"
#include "formats/plain_value.hpp"

namespace pcie_bandwidth::formats {

template <std::size_t>
struct Anything {
  template <typename Value>
  operator Value&() const&&;
};

template <typename Struct, std::size_t... Position>
constexpr std::size_t member_count(std::index_sequence<Position...> = {}) {
  constexpr std::size_t count = sizeof...(Position);
  if constexpr (requires { Struct{Anything<Position>{}..., Anything<count>{}}; }) {
    return member_count<Struct>(std::make_index_sequence<count + 1>{});
  }
  return count;
}

// Fills the fields that the JSON format describes, and fails the test if a struct has others.
class RandomFields {
 public:
  explicit RandomFields(std::mt19937_64& random) : random_(random) {}

  void operator()(const char* /*name*/, auto& value) { flattened(value); }
  void required(const char* /*name*/, auto& value) { flattened(value); }
  void derived(const char* /*name*/, const auto& /*value*/) {}
  void flattened(auto& value) {
    ++described_;
    fill(value);
  }

  template <typename Value>
  void fill(Value& value) {
    if constexpr (NamedEnum<Value>) {
      value = static_cast<Value>(below(names_of(value).size()));
    } else if constexpr (Id<Value> || std::integral<Value>) {
      value = static_cast<Value>(below(std::same_as<Value, bool> ? 2 : 4));
    } else {
      RandomFields fields(random_);
      json::describe(fields, value);
      EXPECT_GE(fields.described_, member_count<Value>())
          << "members of " << typeid(Value).name() << " are not saved";
    }
  }

 private:
  template <typename Value>
  void fill(std::optional<Value>& value) {
    if (below(4) > 0) fill(value.emplace());
  }

  template <typename Value>
  void fill(std::vector<Value>& values) {
    values.resize(below(4));
    for (Value& value : values) fill(value);
  }

  void fill(std::string& text) {
    static const std::array<std::string, 12> pieces{"GPU", " ",       "\"",     "\\",
                                                    "\n",  "\x1b[2J", {'\0'},   "=1+1",
                                                    "<a>", "[{",      "\u00e9", "\U0001F600"};
    for (auto count = below(5); count > 0; --count) text += pieces.at(below(pieces.size()));
  }

  void fill(double& value) { value = std::lognormal_distribution(0.0, 5.0)(random_); }
  void fill(Rate& rate) { rate = Rate::from_gb_s(std::lognormal_distribution(0.0, 5.0)(random_)); }
  void fill(Bytes& size) { size = Bytes(random_() >> below(64)); }
  void fill(Duration& time) { time = Duration(below(1'000'000'000'000'000) >> below(50)); }
  void fill(std::chrono::sys_seconds& time) { time += std::chrono::seconds(below(1ULL << 33U)); }
  void fill(PciAddress& address) {
    address = {static_cast<std::uint32_t>(random_()), static_cast<std::uint8_t>(random_()),
               static_cast<std::uint8_t>(below(32)), static_cast<std::uint8_t>(below(8))};
  }

  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

  std::mt19937_64& random_;
  std::size_t described_ = 0;
};

inline Run random_run(unsigned seed) {
  std::mt19937_64 random(seed);
  Run run;
  RandomFields(random).fill(run);
  if (run.command >= Command::report) run.command = Command::measure;
  return run;
}

}  // namespace pcie_bandwidth::formats
