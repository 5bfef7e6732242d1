#include "topology/processes.hpp"

#include <unistd.h>

#include <filesystem>

namespace pcie_bandwidth::topology {

OwnProcess own_process() {
  // The kernel's first PID namespace has this inode everywhere (PROC_PID_INIT_INO).
  constexpr auto first_namespace = "pid:[4026531836]";
  std::error_code unreadable;
  return {static_cast<std::uint64_t>(getpid()),
          std::filesystem::read_symlink("/proc/self/ns/pid", unreadable) != first_namespace};
}

std::optional<bool> includes_another(const GpuUsers& now, const GpuUsers& before_our_context,
                                     const OwnProcess& own) {
  if (now.count != 1) return now.count > 1;
  if (now.pid == own.pid) return false;
  const bool was_there = before_our_context.count == 1 && before_our_context.pid == now.pid;
  if (was_there || !own.in_namespace) return true;
  return std::nullopt;
}

}  // namespace pcie_bandwidth::topology
