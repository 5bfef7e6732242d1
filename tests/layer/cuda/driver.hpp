#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "carry.hpp"

// A stand-in for libcuda.so.1. It refuses what NVIDIA's driver refuses, and runs each command only
// when something waits for it, so that a missing wait shows as wrong data.
namespace layer::cuda {

using Status = int;
inline constexpr Status success = 0;
inline constexpr Status invalid_value = 1;
inline constexpr Status out_of_memory = 2;
inline constexpr Status not_initialized = 3;
inline constexpr Status no_card = 100;
inline constexpr Status invalid_device = 101;
inline constexpr Status invalid_context = 201;
inline constexpr Status peer_access_unsupported = 217;
inline constexpr Status invalid_ptx = 218;
inline constexpr Status invalid_handle = 400;
inline constexpr Status not_found = 500;
inline constexpr Status not_ready = 600;
inline constexpr Status illegal_address = 700;
inline constexpr Status peer_access_already_enabled = 704;
inline constexpr Status peer_access_not_enabled = 705;
inline constexpr Status too_many_peers = 711;
inline constexpr Status already_registered = 712;
inline constexpr Status not_registered = 713;
inline constexpr Status not_supported = 801;

// A card's primary context.
struct Context {
  const CudaCard* card = nullptr;
  std::atomic<int> users = 0;
  std::atomic<Status> sticky = success;
  std::atomic<std::uint64_t> allocated = 0;
  std::mutex mutex;
  std::set<const Context*> peers;  // to which access is enabled

  DeviceIndex device() const { return card->device; }
  // Returns the error, and keeps it for all later calls if it is of the kind that does that.
  Status fail(Status error);
};

// Runs `body` as a call that needs the calling thread's context.
Status in_context(std::string_view function, const std::function<Status(Context&)>& body);

struct Stream {
  Context* context = nullptr;
  std::mutex mutex;
  std::deque<std::function<Status()>> commands;
  std::uint64_t commands_run = 0;

  void add(std::function<Status()> command);
  std::uint64_t commands_added();
  Status run_until(std::uint64_t count);
  Status finish();
};

// A range of addresses that the driver knows.
struct Region {
  const std::byte* end = nullptr;
  std::string kind;  // card, own or driver
  Context* context = nullptr;
  bool mapped = true;  // kernels can use it
};

// The region that holds all these bytes, or else one of the kind "pageable".
Region region_of(const void* start, std::size_t size);

// Queues a copy over a link.
Status queue_copy(Stream& stream, const Crossing& crossing, std::byte* to, const std::byte* from);

}  // namespace layer::cuda
