#pragma once

#include "workloads/stream_resources.hpp"

namespace pcie_bandwidth::workloads {

// Checks what a GPU's memory holds by copying it to the host. Drain the queue before this ends.
class ReadBack {
 public:
  ReadBack(const StreamResources& with, Queue& queue) : with_(with), queue_(queue) {}

  // The first `size` bytes.
  std::optional<Corruption> check(const Buffer& device, Bytes size, const Pattern& pattern);

 private:
  Bytes piece_size() const;

  const StreamResources& with_;
  Queue& queue_;
  Lease<HostBuffer> pieces_;
};

}  // namespace pcie_bandwidth::workloads
