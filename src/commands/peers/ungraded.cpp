#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "commands/peers/findings.hpp"
#include "commands/peers/paths.hpp"
#include "commands/peers/wording.hpp"

namespace pcie_bandwidth::commands::peers {
namespace {

Finding no_access(const Run& run, const Pairs& pairs, const std::string& why_not) {
  Finding finding{
      .code = FindingCode::no_peer_access,
      .gpus = gpus_of(pairs),
      .message =
          fmt::format("Copies {} must go through the host: {}.", routes_text(pairs), why_not),
      .action =
          "Programs do that by themselves. Such copies cross a switch's uplink twice, so "
          "GPUs that do not share one work better together."};
  const auto is_of_one_maker = [&](const PeerPair* pair) {
    return find_gpu(run, pair->from)->vendor == find_gpu(run, pair->to)->vendor;
  };
  if (isolation_of(run, pairs).in_vm && std::ranges::all_of(pairs, is_of_one_maker)) {
    finding.message += " This is a virtual machine (VM).";
    finding.action =
        "In a VM, NVIDIA's driver grants direct access only to cards that the hypervisor marks as "
        "a clique (in QEMU, x-nv-gpudirect-clique). The host needs ACS for passthrough, so that is "
        "no fault.";
  }
  return finding;
}

Finding impossible(const Run& run, const Pairs& pairs) {
  const PeerPair& first = *pairs.front();
  return {.code = FindingCode::impossible_rate,
          .severity = Severity::warn,
          .gpus = gpus_of(pairs),
          .message = fmt::format(
              "Direct copies {} are too fast to have left the card, so they are not graded: {} {}, "
              "where the links carry at most {}. {}",
              routes_text(pairs), to_string(first.direct_rate.median.value()),
              route_text(first.from, first.to), to_string(exceeded_ceiling(run, first).value()),
              isolation_of(run, pairs).sentence()),
          .action =
              "Either one card is shown as two, or a link is misreported. Compare with "
              "'nvidia-smi topo -m' or 'rocm-smi --showtopo'."};
}

// The reason, and what to do about it. Nothing if the pair is graded, or another finding says why.
using Excuse = std::pair<std::string, std::string>;

std::optional<Excuse> excuse_for(const PeerPair& pair, const Expectations& expectations) {
  if (pair.fault) {
    const auto& problem = pair.fault->problem;
    if (!problem || ends_gpu(problem->kind)) return std::nullopt;
    return Excuse{"they could not be measured: " + problem->message,
                  "Remove that cause and run again."};
  }
  if (!pair.direct && pair.staged.median) {
    return Excuse{"the driver did not say whether it grants direct access",
                  "Look in dmesg for the driver's reason."};
  }
  if (pair.why_not && !expectations.min_rates.empty()) {
    return Excuse{"--min-rate is for direct copies, and there are none",
                  "Leave --min-rate out on this machine."};
  }
  if (!is_too_small(pair)) return std::nullopt;
  return Excuse{"they were too small to fill their path",
                "Run it again without --max-size, and with more memory free."};
}

}  // namespace

void find_ungraded_pairs(const Run& run, const Peers& peers, const Expectations& expectations,
                         Findings& findings) {
  Pairs too_fast;
  std::map<std::string, Pairs> refused;
  std::map<Excuse, Pairs> excused;
  for (const PeerPair& pair : peers.pairs) {
    if (pair.why_not) refused[*pair.why_not].push_back(&pair);
    if (exceeded_ceiling(run, pair)) {
      too_fast.push_back(&pair);
    } else if (const auto excuse = excuse_for(pair, expectations)) {
      excused[*excuse].push_back(&pair);
    }
  }
  if (!too_fast.empty()) findings.push_back(impossible(run, too_fast));
  for (const auto& [why_not, pairs] : refused) findings.push_back(no_access(run, pairs, why_not));
  for (const auto& [excuse, pairs] : excused) {
    findings.push_back(
        {.code = FindingCode::not_graded,
         .gpus = gpus_of(pairs),
         .message = fmt::format("Copies {} are not graded: {}.", routes_text(pairs), excuse.first),
         .action = excuse.second});
  }
}

}  // namespace pcie_bandwidth::commands::peers
