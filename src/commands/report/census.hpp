#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace pcie_bandwidth::commands {

// Values by key. What is usual is the upper median: of two peers, the better one.
template <typename Key, typename Value>
class Census {
 public:
  void add(const Key& key, Value value) { values_[key].push_back(std::move(value)); }

  void close() {
    for (auto& [key, values] : values_) std::sort(values.begin(), values.end());
  }

  // Unknown without a peer.
  std::optional<Value> usual(const Key& key) const {
    const std::vector<Value>& values = values_.at(key);
    return values.size() < 2 ? std::nullopt : std::optional(values[values.size() / 2]);
  }

  // Unknown unless more than half of them are equal.
  std::optional<Value> majority(const Key& key) const {
    const std::vector<Value>& values = values_.at(key);
    const Value& middle = values[values.size() / 2];
    const bool most = 2 * std::ranges::equal_range(values, middle).size() > values.size();
    return most ? std::optional(middle) : std::nullopt;
  }

  const auto& values() const { return values_; }

 private:
  std::map<Key, std::vector<Value>> values_;
};

}  // namespace pcie_bandwidth::commands
