#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>

#include "workloads/buffers.hpp"

namespace pcie_bandwidth::workloads {

enum class Purpose { copies, kernels, read_back, staging, scratch };

// Gives its buffer back to the pool as it ends.
template <typename Lent>
using Lease = std::unique_ptr<Lent, std::function<void(Lent*)>>;

// All buffers of one GPU. It keeps those that come back, for later streams. Any thread may call.
class BufferPool {
 public:
  struct Need {
    unsigned channel = 0;
    Purpose purpose = Purpose::copies;
    Bytes size;  // at least
    std::optional<Bytes> host_budget;
  };

  explicit BufferPool(bool device_memory_is_the_hosts) : shared_(device_memory_is_the_hosts) {}

  // Each calls `make` if no idle buffer will do, after freeing idle ones to keep within the budget.
  // If that is not enough, it throws an `out_of_memory` DeviceError.
  Lease<HostBuffer> host(const Need& need, const HostMemory& kind,
                         const std::function<std::unique_ptr<HostBuffer>()>& make);
  Lease<DeviceBuffer> device(const Need& need,
                             const std::function<std::unique_ptr<Buffer>()>& make);

  Bytes host_memory_in_use() const;

 private:
  struct Key {
    unsigned channel;
    Purpose purpose;
    std::optional<HostMemory> host;

    bool operator==(const Key&) const = default;
  };
  struct Entry {
    Key key;
    Bytes size;
    bool in_use = true;
    std::unique_ptr<HostBuffer> host;
    DeviceBuffer device;
  };
  using Place = std::list<Entry>::iterator;

  Place take(const Key& key, const Need& need, bool only_own_pages);
  void make_room(Bytes size, Bytes budget);
  void give_back(Place place);
  Bytes host_share(const Entry& entry) const {
    return entry.key.host || shared_ ? entry.size : 0_B;
  }

  bool shared_;
  mutable std::mutex mutex_;
  std::list<Entry> entries_;  // the longest idle first
};

}  // namespace pcie_bandwidth::workloads
