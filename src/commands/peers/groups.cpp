#include "commands/peers/groups.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "commands/peers/paths.hpp"

namespace pcie_bandwidth::commands::peers {
namespace {

// Rates count as equal until there is a gap this wide, which noise does not open or close...
constexpr double telling_gap = 0.10;
// ...or until they have fallen this far without one.
constexpr double widest_tier = 0.25;

// What each direction keeps while both GPUs send, as they do in an all-reduce. Only this shows that
// staged copies under one switch cross its uplink twice.
std::optional<Rate> exchange_rate(const Run& run, const PeerPair& there, const PeerPair& back) {
  if (!there.rate() || !back.rate() || !there.both_ways.median) return std::nullopt;
  if (exceeded_ceiling(run, there) || exceeded_ceiling(run, back)) return std::nullopt;
  return std::min({*there.rate(), *back.rate(), *there.both_ways.median * 0.5});
}

// Lower is better, and earlier members count first. A set has the worst of its pairs in each.
struct Rank {
  unsigned tier = 0;
  bool staged = false;
  bool mixes_makers = false;
  unsigned distance = 0;

  auto operator<=>(const Rank&) const = default;
};

Rank worst_of(const Rank& one, const Rank& other) {
  return {std::max(one.tier, other.tier), one.staged || other.staged,
          one.mixes_makers || other.mixes_makers, std::max(one.distance, other.distance)};
}

struct Bond {
  Rate rate;
  Rank rank;
};

using Members = std::vector<std::size_t>;  // positions among the GPUs, ascending

class GroupSearch {
 public:
  GroupSearch(const Run& run, const Peers& peers, const std::vector<GpuIndex>& gpus) {
    for (std::size_t one = 0; one < gpus.size(); ++one) {
      for (std::size_t other = one + 1; other < gpus.size(); ++other) {
        const PeerPair& there = *peers.find(gpus[one], gpus[other]);
        const PeerPair& back = *peers.find(gpus[other], gpus[one]);
        const auto rate = exchange_rate(run, there, back);
        if (!rate) continue;
        const bool staged = !there.is_direct() || !back.is_direct();
        const bool shares_uplink = staged && there.path == PeerPath::pcie_switch;
        bonds_[{one, other}] = {
            *rate,
            {.staged = staged,
             .mixes_makers = find_gpu(run, there.from)->vendor != find_gpu(run, there.to)->vendor,
             .distance = static_cast<unsigned>(shares_uplink ? PeerPath::unknown : there.path)}};
      }
    }
    assign_tiers();
  }

  // Empty if no such set is free of faults. Of equal ones, the first.
  Members best(const Members& among, std::size_t size) {
    best_.clear();
    Members members;
    extend(members, {}, among, size);
    return best_;
  }

  // Its rate, and whether it is staged, are those of the set's worst pairs.
  Bond bond_of(const Members& members) const {
    Bond worst = bonds_.at({members[0], members[1]});
    for (const auto& [ends, bond] : bonds_) {
      if (std::ranges::binary_search(members, ends.first) &&
          std::ranges::binary_search(members, ends.second)) {
        worst = {std::min(worst.rate, bond.rate), worst_of(worst.rank, bond.rank)};
      }
    }
    return worst;
  }

 private:
  void assign_tiers() {
    std::vector<Bond*> fastest_first;
    fastest_first.reserve(bonds_.size());
    for (auto& [ends, bond] : bonds_) fastest_first.push_back(&bond);
    std::ranges::sort(fastest_first, std::greater{}, &Bond::rate);
    unsigned tier = 0;
    Rate top;
    Rate previous;
    for (Bond* bond : fastest_first) {
      if (bond->rate < previous * (1 - telling_gap) || bond->rate < top * (1 - widest_tier)) {
        ++tier;
        top = {};
      }
      top = std::max(top, bond->rate);
      previous = bond->rate;
      bond->rank.tier = tier;
    }
  }

  std::optional<Rank> rank_with(const Members& members, Rank rank, std::size_t newcomer) const {
    for (const std::size_t member : members) {
      const auto bond = bonds_.find({member, newcomer});
      if (bond == bonds_.end()) return std::nullopt;
      rank = worst_of(rank, bond->second.rank);
    }
    return best_.empty() || rank < best_rank_ ? std::optional(rank) : std::nullopt;
  }

  // A set only gets worse as it grows, so a GPU that already spoils it is not tried again.
  void extend(Members& members, const Rank& rank, Members candidates, std::size_t size) {
    if (members.size() == size) {
      best_ = members;
      best_rank_ = rank;
      return;
    }
    std::erase_if(candidates, [&](std::size_t gpu) { return !rank_with(members, rank, gpu); });
    while (members.size() + candidates.size() >= size) {
      const std::size_t next = candidates.front();
      candidates.erase(candidates.begin());
      const auto grown = rank_with(members, rank, next);
      if (!grown) continue;
      members.push_back(next);
      extend(members, *grown, candidates, size);
      members.pop_back();
    }
  }

  std::map<std::pair<std::size_t, std::size_t>, Bond> bonds_;
  Members best_;
  Rank best_rank_;
};

// A UUID is right whatever order a program's indexes are in. A maker gets no line unless each of
// its GPUs has a name.
std::vector<std::string> variables_for(const Run& run, const std::vector<GpuIndex>& gpus,
                                       const RocrNames& rocr_names) {
  std::map<std::string_view, std::vector<std::string>> names;
  for (const GpuIndex index : gpus) {
    const Gpu& gpu = *find_gpu(run, index);
    if (gpu.vendor == "NVIDIA") {
      const std::string uuid = gpu.uuid.value_or("");
      const bool complete = uuid.empty() || uuid.starts_with("GPU-") || uuid.starts_with("MIG-");
      names["CUDA_VISIBLE_DEVICES"].push_back(complete ? uuid : "GPU-" + uuid);
    } else if (gpu.vendor == "AMD") {
      names["ROCR_VISIBLE_DEVICES"].push_back(rocr_names.contains(index) ? rocr_names.at(index)
                                                                         : "");
    }
  }
  std::vector<std::string> variables;
  for (const auto& [variable, list] : names) {
    if (std::ranges::count(list, std::string()) > 0) continue;
    variables.push_back(fmt::format("{}={}", variable, fmt::join(list, ",")));
  }
  return variables;
}

}  // namespace

std::vector<PeerGroup> best_groups(const Run& run, const Peers& peers,
                                   const std::vector<GpuIndex>& gpus, const RocrNames& names) {
  GroupSearch search(run, peers, gpus);
  std::vector<PeerGroup> groups;
  for (std::size_t size = 2; size <= gpus.size(); size *= 2) {
    Members left(gpus.size());
    std::iota(left.begin(), left.end(), 0);
    for (Members best = search.best(left, size); !best.empty(); best = search.best(left, size)) {
      const Bond bond = search.bond_of(best);
      PeerGroup& group = groups.emplace_back(PeerGroup{{}, bond.rate, !bond.rank.staged});
      for (const std::size_t member : best) {
        group.gpus.push_back(gpus[member]);
        std::erase(left, member);
      }
      std::ranges::sort(group.gpus);
      group.variables = variables_for(run, group.gpus, names);
    }
  }
  return groups;
}

}  // namespace pcie_bandwidth::commands::peers
