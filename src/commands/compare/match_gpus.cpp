#include <algorithm>
#include <array>
#include <set>

#include "commands/compare/parts.hpp"

namespace pcie_bandwidth::commands {
namespace {

using Likeness = bool (*)(const Gpu&, const Gpu&);

bool same_card(const Gpu& one, const Gpu& other) { return one.uuid && one.uuid == other.uuid; }

bool same_address(const Gpu& one, const Gpu& other) {
  return one.pci && one.pci == other.pci && !one.pci_ambiguous && !other.pci_ambiguous;
}

bool same_index(const Gpu& one, const Gpu& other) { return one.index == other.index; }
bool same_name(const Gpu& one, const Gpu& other) { return one.name == other.name; }

}  // namespace

bool passed_over(const Run& run, const Gpu& gpu) {
  return std::ranges::find(run.unchosen_gpus, gpu.pci) != run.unchosen_gpus.end();
}

// Surest sign first, since indexes shift when a card goes, and addresses when one moves.
Renumbering match_gpus(const Run& before, const Run& after) {
  Renumbering matches;
  std::set<GpuIndex> taken;
  for (const Likeness alike : std::array{same_card, same_address, same_index, same_name}) {
    const bool guessing = alike == same_index || alike == same_name;
    for (const Gpu& old_gpu : before.gpus) {
      for (const Gpu& new_gpu : after.gpus) {
        if (!old_gpu.index || !new_gpu.index || !alike(old_gpu, new_gpu)) continue;
        if (matches.contains(*old_gpu.index) || taken.contains(*new_gpu.index)) continue;
        if ((old_gpu.kind == GpuKind::cpu) != (new_gpu.kind == GpuKind::cpu)) continue;
        const bool two_cards = old_gpu.pci != new_gpu.pci &&
                               (passed_over(before, new_gpu) || passed_over(after, old_gpu));
        if (guessing && two_cards) continue;
        matches[*old_gpu.index] = *new_gpu.index;
        taken.insert(*new_gpu.index);
      }
    }
  }
  return matches;
}

}  // namespace pcie_bandwidth::commands
