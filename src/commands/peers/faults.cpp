#include <fmt/format.h>

#include <algorithm>

#include "commands/peers/findings.hpp"
#include "commands/peers/wording.hpp"

namespace pcie_bandwidth::commands::peers {
namespace {

std::string fault_text(const PeerFault& fault) {
  std::string text = fault.problem.value_or(Problem{}).message;
  if (const auto& found = fault.corruption) {
    text = fmt::format("at offset {}, expected {:02x}, found {:02x}", found->offset.count(),
                       fmt::join(found->expected, " "), fmt::join(found->found, " "));
  }
  if (fault.load == PeerLoad::one_way) return text;
  return text + (fault.load == PeerLoad::ring ? ", with all GPUs sending" : ", with both sending");
}

std::string first_fault_text(const Pairs& pairs) {
  const PeerPair& first = *pairs.front();
  const std::string what = fault_text(first.fault.value());
  return pairs.size() == 1 ? what : route_text(first.from, first.to) + ": " + what;
}

Finding broken_path(const Run& run, const Pairs& pairs, FindingCode code, std::string_view how) {
  const Isolation isolation = isolation_of(run, pairs);
  return {.code = code,
          .severity = Severity::fail,
          .gpus = gpus_of(pairs),
          .message = fmt::format(
              "Direct copies {} {} ({}), though the driver grants them. Copies through the host "
              "were exact. {}",
              routes_text(pairs), how, first_fault_text(pairs), isolation.sentence()),
          .action =
              "Until it is mended, set NCCL_P2P_DISABLE=1, so that jobs copy through the "
              "host. " +
              isolation.remedy()};
}

std::vector<GpuIndex> suspects_of(const PeerPair& pair) {
  const auto direction = pair.fault.value().corruption.value().direction;
  if (!direction) return {pair.from, pair.to};
  return {direction == Direction::h2d ? pair.from : pair.to};
}

// A GPU that had a hand in every damaged copy clears the others.
Finding damage_through_host(const Pairs& pairs) {
  std::vector<GpuIndex> suspects = gpus_of(pairs);
  std::erase_if(suspects, [&](GpuIndex gpu) {
    return std::ranges::any_of(pairs, [&](const PeerPair* pair) {
      return std::ranges::count(suspects_of(*pair), gpu) == 0;
    });
  });
  return {
      .code = FindingCode::data_corruption,
      .severity = Severity::fail,
      .gpus = suspects.empty() ? gpus_of(pairs) : suspects,
      .message = fmt::format("Data that went {} was damaged on its way to or from the host ({}).",
                             routes_text(pairs), first_fault_text(pairs)),
      .action =
          "Do not trust results computed here. Run 'soak', which tells the GPU and the "
          "direction, and test the host's memory."};
}

}  // namespace

void find_faults(const Run& run, const Peers& peers, Findings& findings) {
  Pairs staged;
  Pairs wrong;
  for (const PeerPair& pair : peers.pairs) {
    if (!pair.fault) continue;
    const auto& [direct, load, corruption, problem, gpu] = *pair.fault;
    if (corruption) {
      (direct ? wrong : staged).push_back(&pair);
    } else if (direct && problem.value().kind == ProblemKind::lost) {
      wrong.push_back(&pair);
    } else if (direct && problem.value().kind == ProblemKind::hung) {
      Finding hung = broken_path(run, {&pair}, FindingCode::peer_hung, "never ended");
      // Both directions can hang at once.
      if (std::ranges::count(findings, hung.gpus, &Finding::gpus) == 0) {
        findings.push_back(std::move(hung));
      }
    }
  }
  if (!staged.empty()) findings.push_back(damage_through_host(staged));
  if (!wrong.empty()) {
    findings.push_back(
        broken_path(run, wrong, FindingCode::peer_corruption, "delivered wrong data, or none"));
  }
}

}  // namespace pcie_bandwidth::commands::peers
