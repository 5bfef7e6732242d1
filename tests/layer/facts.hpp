#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>

namespace layer {

// A fact about each of some of a driver's objects. Any thread may use it.
template <typename Fact>
class Facts {
 public:
  void set(const void* handle, Fact fact) {
    const std::scoped_lock lock(mutex_);
    facts_[handle] = std::move(fact);
  }

  std::optional<Fact> of(const void* handle) const {
    const std::scoped_lock lock(mutex_);
    const auto found = facts_.find(handle);
    return found == facts_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  mutable std::mutex mutex_;
  std::unordered_map<const void*, Fact> facts_;
};

}  // namespace layer
