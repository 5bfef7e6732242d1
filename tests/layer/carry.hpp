#pragma once

#include <functional>
#include <string>

#include "traffic.hpp"

// A transfer through either API: its counters, its time on the link, and the fault that it meets.
namespace layer {

inline constexpr unsigned char flipped_bit = 0x10;
inline constexpr std::size_t flipped_byte = 1234;  // within the transfer

struct Crossing {
  QueueHandle queue = nullptr;
  Route route;
  std::string method;  // own, driver, pageable, kernel or peer
  std::size_t size = 0;
  const void* host = nullptr;  // of a driver's copy
  bool own_call = true;        // the later copies of a batch cost only their bytes
};

// `enqueue` moves the bytes, and does to them what the fault says, if there is one.
int carry(const Crossing& crossing, const std::function<int(const Fault*)>& enqueue);

}  // namespace layer
