#pragma once

#include <any>
#include <map>
#include <typeindex>

namespace pcie_bandwidth {

// Values that only one command knows the type of, at most one of each type. An absent value reads
// as its type's default.
class Extras {
 public:
  template <typename Value>
  const Value& get() const {
    static const Value absent{};
    const auto found = entries_.find(typeid(Value));
    return found == entries_.end() ? absent : std::any_cast<const Value&>(found->second.value);
  }

  template <typename Value>
  Value& edit() {
    const auto is_in = [](const std::any& value, const Extras& other) {
      return std::any_cast<const Value&>(value) == other.get<Value>();
    };
    Entry& entry = entries_.try_emplace(typeid(Value), Entry{Value{}, is_in}).first->second;
    return std::any_cast<Value&>(entry.value);
  }

  bool operator==(const Extras& other) const { return is_within(other) && other.is_within(*this); }

 private:
  struct Entry {
    std::any value;
    bool (*is_in)(const std::any&, const Extras&);
  };

  bool is_within(const Extras& other) const {
    for (const auto& [type, entry] : entries_) {
      if (!entry.is_in(entry.value, other)) return false;
    }
    return true;
  }

  std::map<std::type_index, Entry> entries_;
};

}  // namespace pcie_bandwidth
