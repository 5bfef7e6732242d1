#include "commands/topology/command.hpp"
#include "formats/lookup.hpp"
#include "formats/run/rows.hpp"

namespace pcie_bandwidth::formats::csv {
namespace {

Row inventory_cells(const Run& run, const Gpu& gpu) {
  const Host& host = run.host;
  const Recommendation* advice = first_where(run.recommendations, [&](const Recommendation& each) {
    return each.gpu == gpu.index && each.pci == gpu.pci;
  });
  return Row()
      .add("kind", gpu.kind)
      .add("vendor", gpu.vendor)
      .add("model", gpu.model)
      .add("uuid", gpu.uuid)
      .add("serial", gpu.serial)
      .add("slot", gpu.slot)
      .add("memory_bytes", gpu.memory)
      .add("driver", gpu.driver)
      .add("runtime", gpu.runtime)
      .add("near_cores", gpu.near_cores)
      .add("absence", member_of(gpu.unavailable, &UnavailableReason::cause))
      .since(Release::v1_2)
      .add("vbios", gpu.vbios)
      .add("part_number", gpu.part_number)
      .add("host_model", host.model)
      .add("host_board", host.board)
      .add("host_bios", host.bios)
      .add("own_cores", advice != nullptr ? advice->own_cores : std::vector<CoreId>{});
}

}  // namespace

void topology_rows(Table& table, const Run& run) {
  std::vector<GpuRow> rows;
  rows.reserve(run.gpus.size());
  for (const Gpu& gpu : run.gpus) rows.push_back({&gpu, inventory_cells(run, gpu)});
  add_run_rows(table, run, rows, inventory_cells({}, {}));
}

}  // namespace pcie_bandwidth::formats::csv
