#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <set>

#include "commands/peers/findings.hpp"
#include "commands/peers/paths.hpp"
#include "commands/peers/wording.hpp"
#include "diagnose/findings/wording.hpp"

namespace pcie_bandwidth::commands::peers {
namespace {

// A part of the machine explains slow pairs if this share of the pairs that use it are slow.
constexpr double explaining_share = 0.75;
// Staged copies must be this much faster to be advised.
constexpr double staging_gain = 1.2;

using Couple = std::pair<GpuIndex, GpuIndex>;  // both directions of a pair; ascending

Couple couple_of(GpuIndex one, GpuIndex other) {
  return {std::min(one, other), std::max(one, other)};
}

// What several pairs can have in common, from the narrowest to the widest.
struct SharedPart {
  enum class Extent { one_gpu, hop, inside_switch, kind_of_path, everything };

  Extent extent = Extent::everything;
  std::optional<PciAddress> device;
  std::string clause;  // after "All of them"

  auto operator<=>(const SharedPart&) const = default;
};

std::string_view path_clause(PeerPath path) {
  static constexpr std::array clauses{"go over NVLink",      "go over xGMI",
                                      "meet in a switch",    "go through the CPU",
                                      "go between the CPUs", "take a path that is hidden here"};
  return clauses.at(static_cast<std::size_t>(path));
}

std::vector<SharedPart> parts_used_by(const Run& run, const PeerPair& pair) {
  using enum SharedPart::Extent;
  std::vector<SharedPart> parts{{kind_of_path, std::nullopt, std::string(path_clause(pair.path))},
                                {everything, std::nullopt, "are direct"}};
  for (const GpuIndex end : {pair.from, pair.to}) {
    parts.push_back({one_gpu, find_gpu(run, end)->pci, fmt::format("include GPU {}", end)});
  }
  if (!is_over_pcie(pair.path)) return parts;
  const PcieRoute route = route_of(run, pair);
  for (const GpuIndex end : {pair.from, pair.to}) {
    const auto& hops = find_gpu(run, end)->link.hops;
    const auto card = std::ranges::find(hops.rbegin(), hops.rend(), HopKind::real, &Hop::kind);
    for (auto above = card; above != hops.rend(); ++above) {
      if (above == card || std::ranges::count(route.hops, &*above) == 0) continue;
      parts.push_back(
          {hop, above->device, "cross the uplink of the switch at " + to_string(above->device)});
    }
  }
  if (route.meeting != nullptr) {
    parts.push_back({inside_switch, route.meeting->device,
                     "meet in the switch at " + to_string(route.meeting->device)});
  }
  return parts;
}

struct Blame {
  std::set<Couple> couples;
  std::optional<SharedPart> part;  // known for several
};

// The part that explains the most pairs takes them, then the next, until only single ones are left.
std::vector<Blame> blames_for(const Run& run, const Peers& peers, const std::set<Couple>& slow) {
  std::map<SharedPart, std::set<Couple>> users;
  for (const PeerPair& pair : peers.pairs) {
    if (!can_be_graded(run, pair)) continue;
    for (const SharedPart& part : parts_used_by(run, pair)) {
      users[part].insert(couple_of(pair.from, pair.to));
    }
  }
  std::erase_if(users, [&](const auto& entry) {
    const auto count = std::ranges::count_if(
        entry.second, [&](const Couple& couple) { return slow.contains(couple); });
    return static_cast<double>(count) < explaining_share * static_cast<double>(entry.second.size());
  });
  std::vector<Blame> blames;
  for (std::set<Couple> left = slow; !left.empty();) {
    Blame best{{*left.begin()}};
    for (const auto& [part, couples] : users) {
      Blame blame{.part = part};
      std::ranges::set_intersection(couples, left,
                                    std::inserter(blame.couples, blame.couples.end()));
      if (blame.couples.size() > best.couples.size()) best = std::move(blame);
    }
    for (const Couple& couple : best.couples) left.erase(couple);
    blames.push_back(std::move(best));
  }
  return blames;
}

std::string yardstick_text(const Shortfall& found, const PeerPair& pair) {
  const std::string reference = to_string(found.reference);
  switch (found.yardstick) {
    case Yardstick::min_rate:
      return "below the " + reference + " that --min-rate demands";
    case Yardstick::staged:
      return "against " + reference + " through the host";
    case Yardstick::similar_pairs:
      return "against " + reference + " on paths of the same kind";
    case Yardstick::one_way:
      return "against " + reference + " for the two directions measured alone";
    case Yardstick::path:
      break;
  }
  return fmt::format("{} of the {} that their path ({}) carries",
                     diagnose::percent(found.rate / found.reference), reference,
                     name_of(pair.path));
}

std::string shortfall_text(const Peers& peers, const Shortfall& found) {
  const PeerPair& pair = *peers.find(found.from, found.to);
  if (found.load == PeerLoad::both_ways) {
    return fmt::format(
        "Direct copies between GPUs {} and {} reach {} both ways at once, {}. One way they reach "
        "{}.",
        found.from, found.to, to_string(found.rate), yardstick_text(found, pair),
        to_string(pair.rate().value()));
  }
  const auto back = peers.find(found.to, found.from)->direct_rate.median;
  return fmt::format("Direct copies {} reach {}, {}.{}", route_text(found.from, found.to),
                     to_string(found.rate), yardstick_text(found, pair),
                     back ? " The way back reaches " + to_string(*back) + "." : "");
}

std::string advice_on_small_bars(const Run& run, const Pairs& pairs) {
  std::vector<GpuIndex> small = gpus_of(pairs);
  std::erase_if(small, [&](GpuIndex gpu) {
    const auto size = find_gpu(run, gpu)->bar_size;
    return !size || size > small_bar_size;
  });
  if (small.empty()) return "";
  return fmt::format(
      "The BAR of GPU{} {} is small: turn on Resizable BAR and Above 4G Decoding in the BIOS. ",
      small.size() == 1 ? "" : "s", ranges_text(small));
}

std::string advice_on_slow_path(const Run& run, const Pairs& pairs, const PeerPair& worst,
                                const Isolation& isolation) {
  std::string advice;
  if (worst.staged.median > worst.rate().value() * staging_gain) {
    advice = "Turning direct copies off would be faster: set NCCL_P2P_DISABLE=1. ";
  }
  if (!is_over_pcie(worst.path)) {
    return advice +
           (worst.path == PeerPath::nvlink
                ? "Look at the links' errors with 'nvidia-smi nvlink -e', and in dmesg."
                : "Look at the links' errors with 'rocm-smi --showxgmierr', and in dmesg.");
  }
  if (worst.path == PeerPath::pcie_switch && isolation.acs.value_or(true) && !isolation.in_vm) {
    advice += "ACS, where it is on, sends the traffic of a switch up to the CPU and back. ";
  }
  return advice + advice_on_small_bars(run, pairs) + isolation.remedy();
}

Finding slow_finding(const Run& run, const Peers& peers, const Blame& blame,
                     std::vector<Shortfall> shortfalls) {
  std::erase_if(shortfalls, [&](const Shortfall& found) {
    return !blame.couples.contains(couple_of(found.from, found.to));
  });
  Pairs pairs;
  for (const Shortfall& found : shortfalls) pairs.push_back(peers.find(found.from, found.to));
  const Shortfall worst = std::ranges::min(shortfalls, {}, [](const Shortfall& found) {
    return std::pair(found.yardstick, found.rate / found.reference);
  });
  const PeerPair& pair = *peers.find(worst.from, worst.to);
  const Isolation isolation = isolation_of(run, pairs);
  Finding finding{
      .code = FindingCode::peer_slow,
      .severity = worst.yardstick == Yardstick::min_rate ? Severity::fail : Severity::warn,
      .gpus = gpus_of(pairs),
      .message = shortfall_text(peers, worst),
      .action = advice_on_slow_path(run, pairs, pair, isolation)};
  if (blame.part) {
    finding.device = blame.part->device;
    finding.message += fmt::format(" That is the worst of {} slow pairs, all of which {}.",
                                   blame.couples.size(), blame.part->clause);
  } else if (pair.path == PeerPath::pcie_switch) {
    finding.device = route_of(run, pair).meeting->device;
  }
  finding.message += ' ' + isolation.sentence();
  if (worst.yardstick == Yardstick::min_rate && pair.path_rate &&
      worst.reference > pair.path_rate) {
    finding.action = fmt::format("No more than {} can cross their path, so demand less.",
                                 to_string(*pair.path_rate));
  }
  return finding;
}

Finding collapse_finding(const Run& run, const Peers& peers, const std::vector<RingStep>& steps) {
  Pairs pairs;
  for (const RingStep& step : steps) pairs.push_back(peers.find(step.from, step.to));
  const RingStep worst =
      std::ranges::min(steps, {}, [](const RingStep& step) { return step.together / step.alone; });
  const Isolation isolation = isolation_of(run, pairs);
  return {
      .code = FindingCode::peer_slow,
      .severity = Severity::warn,
      .gpus = gpus_of(pairs),
      .device = worst.device,
      .message = fmt::format(
          "With all GPUs sending at once, direct copies {} fall from {} to {}.{}{} {}",
          route_text(worst.from, worst.to), gb_s_text(worst.alone), to_string(worst.together),
          steps.size() > 1 ? fmt::format(" That is the worst of {}.", steps.size()) : "",
          worst.device ? " They share the uplink of the switch at " + to_string(*worst.device) + "."
                       : "",
          isolation.sentence()),
      .action =
          "Time a job with NCCL_P2P_DISABLE=1, which may be faster here. " + isolation.remedy()};
}

}  // namespace

void find_slow_pairs(const Run& run, const Peers& peers, const std::vector<Shortfall>& shortfalls,
                     const std::vector<RingStep>& collapsed, Findings& findings) {
  std::set<Couple> slow;
  std::set<GpuIndex> named;
  for (const Shortfall& found : shortfalls) {
    slow.insert(couple_of(found.from, found.to));
    named.insert({found.from, found.to});
  }
  for (const Blame& blame : blames_for(run, peers, slow)) {
    findings.push_back(slow_finding(run, peers, blame, shortfalls));
  }
  // What slows a GPU's pairs slows its part in the ring too.
  std::vector<RingStep> unexplained = collapsed;
  std::erase_if(unexplained, [&](const RingStep& step) {
    return named.contains(step.from) || named.contains(step.to);
  });
  if (!unexplained.empty()) findings.push_back(collapse_finding(run, peers, unexplained));
}

}  // namespace pcie_bandwidth::commands::peers
