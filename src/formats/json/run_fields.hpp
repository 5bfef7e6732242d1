#pragma once

#include "formats/json/machine_fields.hpp"
#include "formats/json/result_fields.hpp"
#include "model/run.hpp"

namespace pcie_bandwidth::formats::json {

void describe(auto& field, MaybeConst<Recommendation> auto& recommendation) {
  field("gpu", recommendation.gpu);
  field("pci", recommendation.pci);
  field.required("core", recommendation.core);
  field("core_node", recommendation.core_node);
  field("memory_node", recommendation.memory_node);
}

void describe(auto& field, MaybeConst<MatrixCell> auto& cell) {
  field.required("gpu", cell.gpu);
  field.flattened(cell.placement);
  field("h2d_gb_s", cell.h2d);
  field("d2h_gb_s", cell.d2h);
  field("best", cell.best);
  field("equal_to_best", cell.equal_to_best);
  field("penalty", cell.penalty);
}

void describe(auto& field, MaybeConst<Matrix> auto& matrix) {
  field("by_core", matrix.by_core);
  field("cells", matrix.cells);
}

void describe(auto& field, MaybeConst<Share> auto& share) {
  field.required("gpu", share.gpu);
  field.required("alone_gb_s", share.alone);
  field.required("together_gb_s", share.together);
}

void describe(auto& field, MaybeConst<SharingGroup> auto& group) {
  field.required("gpus", group.gpus);
  field.required("capacity_gb_s", group.capacity);
  field.required("demand_gb_s", group.demand);
  field("device", group.device);
  field("host_limit", group.host_limit);
}

void describe(auto& field, MaybeConst<Contention> auto& contention) {
  field.required("direction", contention.direction);
  field("shares", contention.shares);
  field.required("total_gb_s", contention.total);
  field("groups", contention.groups);
}

void describe(auto& field, MaybeConst<RateRange> auto& range) {
  field.required("lowest_gb_s", range.lowest);
  field.required("mean_gb_s", range.mean);
  field.required("highest_gb_s", range.highest);
}

void describe(auto& field, MaybeConst<TimelinePoint> auto& point) {
  field.required("start_ns", point.start);
  field.required("length_ns", point.length);
  field("h2d", point.h2d);
  field("d2h", point.d2h);
  field("link", point.link);
  field("errors", point.errors);
  field("corrupt", point.corrupt);
}

void describe(auto& field, MaybeConst<Soak> auto& soak) {
  field.required("gpu", soak.gpu);
  field.required("elapsed_ns", soak.elapsed);
  field.required("verified_bytes", soak.verified);
  field("slowed_by_others", soak.slowed_by_others);
  field("transfers", soak.transfers);
  field("corrupt_turns", soak.corrupt_turns);
  field("timeline", soak.timeline);
}

void describe(auto& field, MaybeConst<KernelWin> auto& win) {
  field.required("size_bytes", win.size);
  field.required("kernel_gb_s", win.kernel);
  field.required("dma_gb_s", win.dma);
}

void describe(auto& field, MaybeConst<DirectionTuning> auto& tuning) {
  field.required("direction", tuning.direction);
  field("peak_gb_s", tuning.peak);
  field("size_90_bytes", tuning.size_90);
  field("size_99_bytes", tuning.size_99);
  field("pageable_gb_s", tuning.pageable);
  field("pinning_pays_after", tuning.pinning_pays_after);
  field("staging", tuning.staging);
  field("staged_gb_s", tuning.staged);
  field("staging_gain", tuning.staging_gain);
  field("kernel_peak_gb_s", tuning.kernel_peak);
  field("kernel_wins", tuning.kernel_wins);
}

void describe(auto& field, MaybeConst<Tuning> auto& tuning) {
  field.required("gpu", tuning.gpu);
  field("directions", tuning.directions);
  field("buffer_bytes", tuning.buffer);
  field("pin_time_ns", tuning.pin_time);
  field("bidirectional_gb_s", tuning.bidirectional);
  field("overlap_gain", tuning.overlap_gain);
  field("node", tuning.node);
  field("cores", tuning.cores);
}

template <typename Value>
const Value& own_value(const Run& run) {
  return run.own.get<Value>();
}

template <typename Value>
Value& own_value(Run& run) {
  return run.own.edit<Value>();
}

void describe(auto& field, MaybeConst<Run> auto& run) {
  field.derived("schema_version", schema_version);
  field.required("command", run.command);
  field("complete", run.complete);
  field("verdict", run.verdict);
  field("strict", run.strict);
  field("findings", run.findings);
  field("notes", run.notes);
  field.required("host", run.host);
  field.required("gpus", run.gpus);
  field("unchosen_gpus", run.unchosen_gpus);
  field("results", run.results);
  field("totals", run.totals);
  field("sweeps", own_value<std::vector<Sweep>>(run));
  field("recommendations", run.recommendations);
  field("matrix", own_value<std::optional<Matrix>>(run));
  field("contention", own_value<std::vector<Contention>>(run));
  field("soaks", run.soaks);
  field("latencies", run.latencies);
  field("tunings", own_value<std::vector<Tuning>>(run));
}

}  // namespace pcie_bandwidth::formats::json
