#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "model/ids.hpp"
#include "model/units.hpp"

namespace pcie_bandwidth {

struct Node {
  NodeId id{};
  std::vector<CoreId> cores;  // empty for a node without CPUs
  // Those that this process may use, in the order to hand them out: one thread of each physical
  // core before any second thread.
  std::vector<CoreId> allowed_cores;
  std::optional<Bytes> memory;
  bool memory_allowed = false;  // it has memory, and this process may use it

  bool operator==(const Node&) const = default;
};

struct Host {
  std::optional<std::string> name;
  std::chrono::sys_seconds time{};  // when the run began
  std::string run_id;               // random; tells runs of the same second apart
  std::string program_version;
  std::vector<std::string> command_line;
  std::optional<std::string> cpu;
  std::optional<std::string> kernel;
  std::optional<bool> virtual_machine;
  bool wsl = false;
  std::vector<Node> nodes;
  std::optional<unsigned> gpu_count;  // cards that OpenCL offers, chosen for this run or not

  bool operator==(const Host&) const = default;
};

std::optional<NodeId> node_of(const std::vector<Node>& nodes, CoreId core);

}  // namespace pcie_bandwidth
