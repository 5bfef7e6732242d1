#include <utility>

#include "formats/csv/row.hpp"
#include "formats/lookup.hpp"
#include "model/statistics.hpp"

namespace pcie_bandwidth::formats::csv {
namespace {

Row gpu_cells(const Gpu& gpu) {
  return Row()
      .add("gpu", gpu.index)
      .add("name", gpu.name)
      .add("pci", gpu.pci)
      .add("numa_node", gpu.numa_node)
      .add("link_generation", gpu.link.mode.generation)
      .add("link_width", gpu.link.mode.width)
      .add("link_gb_s", gpu.link.rate);
}

Row inventory_cells(const Gpu& gpu) {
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
      .add("absence", member_of(gpu.unavailable, &UnavailableReason::cause));
}

Row placement_cells(const Placement& placement) {
  return Row().add("core", placement.core).add("memory_node", placement.memory_node);
}

std::optional<Rate> total_of(const Run& run, const Result& result) {
  const Flow flow = result.key.bidirectional ? Flow::bidir : flow_of(result.key.direction());
  std::vector<GpuIndex> gpus = result.key.alongside;
  gpus.push_back(result.key.gpu());
  const Total* found = first_where(run.totals, [&](const Total& total) {
    return total.flow == flow && total.size == result.key.size &&
           total.memory == result.key.memory && total.engine == result.key.engine &&
           std::ranges::is_permutation(total.gpus, gpus);
  });
  return found != nullptr ? std::optional(found->rate) : std::nullopt;
}

Row result_cells(const Run& run, const Result& result) {
  return placement_cells(result.key.placement)
      .add("direction", result.key.direction())
      .add("bidirectional", result.key.bidirectional)
      .add("memory", result.key.memory)
      .add("pinning", result.key.pinning)
      .add("engine", result.key.engine)
      .add("size_bytes", result.key.size)
      .add("alongside", result.key.alongside)
      .add("gb_s", result.rate)
      .add("spread", spread(result.samples))
      .add("samples", result.samples.size())
      .add("total_gb_s", total_of(run, result))
      .add("verified", result.verified)
      .add("problem", member_of(result.problem, &Problem::kind));
}

Row latency_cells(const Latency& latency) {
  return placement_cells(latency.placement)
      .add("kind", latency.kind)
      .add("size_bytes", latency.size)
      .add("minimum_ns", latency.minimum)
      .add("median_ns", latency.median)
      .add("p99_ns", latency.p99)
      .add("verified", latency.verified)
      .add("problem", member_of(latency.problem, &Problem::kind));
}

struct Advice {
  GpuIndex gpu{};
  Tuning tuning;
  DirectionTuning way;
};

std::vector<Advice> advice_in(const Run& run) {
  std::vector<Advice> advice;
  for (Tuning tuning : run.own.get<std::vector<Tuning>>()) {
    for (const DirectionTuning& way : std::exchange(tuning.directions, {})) {
      advice.push_back({tuning.gpu, tuning, way});
    }
  }
  return advice;
}

Row advice_cells(const Advice& advice) {
  const auto& [gpu, tuning, way] = advice;
  return Row()
      .add("direction", way.direction)
      .add("peak_gb_s", way.peak)
      .add("size_90_bytes", way.size_90)
      .add("size_99_bytes", way.size_99)
      .add("pageable_gb_s", way.pageable)
      .add("pin_time_ns", tuning.pin_time)
      .add("pinning_pays_after", way.pinning_pays_after)
      .add("staging_threads", member_of(way.staging, &Staging::threads))
      .add("staging_chunk_bytes", member_of(way.staging, &Staging::chunk))
      .add("staged_gb_s", way.staged)
      .add("staging_gain", way.staging_gain)
      .add("kernel_peak_gb_s", way.kernel_peak)
      .add("bidirectional_gb_s", tuning.bidirectional)
      .add("overlap_gain", tuning.overlap_gain)
      .add("node", tuning.node)
      .add("cores", tuning.cores);
}

// Every row says which run and GPU it is of, so that rows of many runs can stand in one file.
Row framed(const Run& run, const Gpu* gpu, const Row& cells) {
  return Row()
      .add("host", run.host.name)
      .add("time", run.host.time)
      .add("run_id", run.host.run_id)
      .add("command", run.command)
      .add_or_blank(gpu, gpu_cells)
      .add(cells)
      .add("verdict", gpu != nullptr ? gpu->verdict : run.verdict)
      .add("findings",
           gpu != nullptr ? codes_for(run.findings, *gpu) : codes_for(run.findings, Gpu{}))
      .add("complete", run.complete)
      .add("notes", run.notes);
}

GpuIndex gpu_of(const Result& result) { return result.key.gpu(); }
GpuIndex gpu_of(const auto& item) { return item.gpu; }

// A row for each item, then one for each GPU that has none, so that a failed GPU is not missed.
template <typename Item>
std::string item_table(const Run& run, const std::vector<Item>& items, const auto& cells_of) {
  std::string table;
  for (const Item& item : items) {
    framed(run, find_gpu(run, gpu_of(item)), cells_of(item)).append_to(table);
  }
  const Row blank = Row().add_or_blank<Item>(nullptr, cells_of);
  for (const Gpu& gpu : run.gpus) {
    if (first_where(items, [&](const Item& item) { return gpu_of(item) == gpu.index; }) ==
        nullptr) {
      framed(run, &gpu, blank).append_to(table);
    }
  }
  if (table.empty()) framed(run, nullptr, blank).append_to(table);
  return table;
}

std::string inventory_table(const Run& run) {
  std::string table;
  for (const Gpu& gpu : run.gpus) framed(run, &gpu, inventory_cells(gpu)).append_to(table);
  if (table.empty()) {
    framed(run, nullptr, Row().add_or_blank<Gpu>(nullptr, inventory_cells)).append_to(table);
  }
  return table;
}

}  // namespace

std::string table_of(const Run& run) {
  if (run.command == Command::topology) return inventory_table(run);
  if (run.command == Command::latency) return item_table(run, run.latencies, latency_cells);
  if (run.command == Command::tune) return item_table(run, advice_in(run), advice_cells);
  return item_table(run, run.results,
                    [&](const Result& result) { return result_cells(run, result); });
}

}  // namespace pcie_bandwidth::formats::csv
