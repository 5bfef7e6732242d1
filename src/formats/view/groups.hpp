#pragma once

#include <algorithm>
#include <utility>
#include <vector>

// For the short lists of one machine, whose order of first appearance matters.
namespace pcie_bandwidth::formats::view {

template <typename Value>
void add_once(std::vector<Value>& values, Value value) {
  if (std::ranges::find(values, value) == values.end()) values.push_back(std::move(value));
}

template <typename Key, typename Member>
using Groups = std::vector<std::pair<Key, std::vector<Member>>>;

// The members of the key's group, which is made if there is none.
template <typename Key, typename Member>
std::vector<Member>& members(Groups<Key, Member>& groups, const std::type_identity_t<Key>& key) {
  for (auto& group : groups) {
    if (group.first == key) return group.second;
  }
  return groups.emplace_back(key, std::vector<Member>{}).second;
}

}  // namespace pcie_bandwidth::formats::view
