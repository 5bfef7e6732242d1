#include <algorithm>

#include "commands/topology/page.hpp"
#include "formats/view/labels.hpp"

namespace pcie_bandwidth::formats::view {

void add_own_cores(Blocks& blocks, const Run& run) {
  auto all = run.recommendations;
  std::size_t allowed = 0;
  for (const Node& node : run.host.nodes) allowed += node.allowed_cores.size();
  if (allowed < all.size()) {
    add(blocks, Paragraph{"There are too few cores to give each GPU its own.", Tone::quiet});
  }
  if (all.size() < 2 || all.front().own_cores.empty()) return;
  std::ranges::stable_sort(all, {}, [](const Recommendation& advice) {
    return std::pair(!advice.cuda_index, advice.cuda_index);
  });
  Table table{{{"CUDA index", Content::number},
               {"GPU", Content::number},
               {"Address"},
               {"NUMA node", Content::number},
               {"Cores"}}};
  for (const Recommendation& advice : all) {
    table.rows.push_back(
        {{{advice.cuda_index ? std::to_string(*advice.cuda_index) : not_applicable},
          {advice.gpu ? id_text(*advice.gpu) : not_applicable},
          {shown(advice.pci)},
          {shown(advice.core_node)},
          {ranges_text(advice.own_cores)}}});
  }
  drop_blank_columns(table);
  add(blocks, Heading{"Cores for each GPU's process, with no overlap"});
  add(blocks, std::move(table));
}

}  // namespace pcie_bandwidth::formats::view
