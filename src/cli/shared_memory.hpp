#pragma once

#include <sys/mman.h>

#include <cerrno>
#include <memory>
#include <new>
#include <system_error>
#include <type_traits>

namespace pcie_bandwidth::cli {

// A value that a forked child shares with its parent. Throws std::system_error.
template <typename Value>
  requires std::is_trivially_destructible_v<Value>
std::shared_ptr<Value> make_shared_with_child() {
  void* const memory =
      mmap(nullptr, sizeof(Value), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category());
  return {new (memory) Value, [](Value* value) { munmap(value, sizeof(Value)); }};
}

}  // namespace pcie_bandwidth::cli
