#pragma once

#include <CL/cl_icd.h>

#include <mutex>
#include <optional>
#include <unordered_map>

#include "config.hpp"

namespace layer {

// The real runtime.
inline cl_icd_dispatch runtime;

// Each of these replaces some entries of the table.
void take_turns(cl_icd_dispatch& table);
void play_devices(cl_icd_dispatch& table);
void play_host_memory(cl_icd_dispatch& table);
void play_transfers(cl_icd_dispatch& table);
// Wraps the entries as they now are, to count calls and handles and to make calls fail or hang.
void watch_calls(cl_icd_dispatch& table);

// A fact about each of some OpenCL objects. Any thread may use it.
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

// The device that each object belongs to.
inline Facts<DeviceIndex>& owners() { return lasting<Facts<DeviceIndex>>(); }
inline DeviceIndex owner_of(const void* handle) { return owners().of(handle).value_or(no_device); }

}  // namespace layer
