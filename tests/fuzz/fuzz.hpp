#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace pcie_bandwidth {

inline std::string_view text_of(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// The fuzzer keeps any input that aborts, and the stack trace names the broken promise.
inline void require(bool promise) {
  if (!promise) std::abort();
}

}  // namespace pcie_bandwidth
