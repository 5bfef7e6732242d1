#pragma once

#include "runtimes/opencl/stream_resources.hpp"

namespace pcie_bandwidth::opencl {

// What a method builds its stream from.
struct StreamSetup {
  StreamResources& lane;
  StreamSpec spec;
  const HostWork& work;  // outlives the stream
};

std::unique_ptr<Stream> open_driver_copy(const StreamSetup& setup);
std::unique_ptr<Stream> open_kernel_copy(const StreamSetup& setup);
std::unique_ptr<Stream> open_staged_copy(const StreamSetup& setup);
std::unique_ptr<Stream> open_pin_and_unpin(const StreamSetup& setup);
std::unique_ptr<Stream> open_host_read(const StreamSetup& setup);
std::unique_ptr<Stream> open_round_trip(const StreamSetup& setup);
std::unique_ptr<Stream> open_wake(const StreamSetup& setup);

}  // namespace pcie_bandwidth::opencl
