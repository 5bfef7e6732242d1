#include "commands/topology/own_cores.hpp"

#include <algorithm>
#include <map>

namespace pcie_bandwidth::commands {
namespace {

// The positions of the GPUs that a core suits.
using Claimants = std::vector<std::size_t>;

struct FewestFirst {
  bool operator()(const Claimants& one, const Claimants& other) const {
    return one.size() == other.size() ? one < other : one.size() < other.size();
  }
};

bool have_one_in_common(const Cores& some, const Cores& others) {
  return std::ranges::find_first_of(some, others) != some.end();
}

// A `unit` is handed out whole. The uncontested ones go first, so that the rest can even out.
std::vector<Cores> divide_units(const std::vector<Cores>& units,
                                const std::vector<Cores>& suitable) {
  std::map<Claimants, std::vector<Cores>, FewestFirst> pools;
  for (const Cores& unit : units) {
    Claimants claimants;
    for (std::size_t gpu = 0; gpu < suitable.size(); ++gpu) {
      if (have_one_in_common(unit, suitable[gpu])) claimants.push_back(gpu);
    }
    if (!claimants.empty()) pools[claimants].push_back(unit);
  }
  std::vector<Cores> shares(suitable.size());
  std::vector<std::size_t> counts(suitable.size());
  for (const auto& [claimants, pool] : pools) {
    Claimants owners(pool.size());
    for (std::size_t& owner : owners) {
      owner = std::ranges::min(claimants, {}, [&](std::size_t gpu) {
        return std::pair(counts[gpu], suitable[gpu].size());
      });
      ++counts[owner];
    }
    // Neighbouring cores share a cache, so each GPU gets an unbroken range.
    std::ranges::sort(owners);
    for (std::size_t at = 0; at < pool.size(); ++at) {
      std::ranges::copy(pool[at], std::back_inserter(shares[owners[at]]));
    }
  }
  for (Cores& share : shares) std::ranges::sort(share);
  return shares;
}

}  // namespace

std::vector<Cores> divide_cores(const std::vector<Node>& nodes, std::vector<Cores> suitable) {
  Cores allowed;
  std::vector<Cores> physical_cores;
  std::vector<Cores> threads;
  for (const Node& node : nodes) {
    std::ranges::copy(node.allowed_cores, std::back_inserter(allowed));
    std::ranges::copy(node.physical_cores, std::back_inserter(physical_cores));
    for (const CoreId core : node.allowed_cores) threads.push_back({core});
  }
  for (Cores& cores : suitable) {
    if (!have_one_in_common(cores, allowed)) cores = allowed;
  }
  // Each round lets one more GPU that got nothing take any core.
  for (std::size_t round = 0; round <= suitable.size(); ++round) {
    auto shares = divide_units(physical_cores, suitable);
    if (std::ranges::any_of(shares, &Cores::empty)) shares = divide_units(threads, suitable);
    const auto left_out = std::ranges::find_if(shares, &Cores::empty);
    if (left_out == shares.end()) return shares;
    suitable[left_out - shares.begin()] = allowed;
  }
  return std::vector<Cores>(suitable.size());
}

}  // namespace pcie_bandwidth::commands
