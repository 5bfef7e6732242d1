#pragma once

#include "formats/json/fields.hpp"
#include "model/result.hpp"
#include "model/statistics.hpp"

namespace pcie_bandwidth::formats::json {

void describe(auto& field, MaybeConst<Placement> auto& placement) {
  field("core", placement.core);
  field("memory_node", placement.memory_node);
  field("requested_node", placement.requested_node);
  field("placement_asked", placement.asked);
}

void describe(auto& field, MaybeConst<Staging> auto& staging) {
  field.required("threads", staging.threads);
  field.required("chunk_bytes", staging.chunk);
}

void describe(auto& field, MaybeConst<Corruption> auto& corruption) {
  field("direction", corruption.direction);
  field("offset_bytes", corruption.offset);
  field("expected", corruption.expected);
  field("found", corruption.found);
}

void describe(auto& field, MaybeConst<Reading> auto& reading) {
  field("pinning", reading.pinning);
  field.required("gb_s", reading.rate);
  field("samples_gb_s", reading.samples);
}

void describe(auto& field, MaybeConst<Result> auto& result) {
  field.required("gpu", result.gpu);
  field.flattened(result.placement);
  field.required("direction", result.direction);
  field("bidirectional", result.bidirectional);
  field("memory", result.memory);
  field("pinning", result.pinning);
  field("engine", result.engine);
  field("staging", result.staging);
  field.required("size_bytes", result.size);
  field("span_bytes", result.span);
  field("alongside", result.alongside);
  field("gb_s", result.rate);
  field.derived("spread", spread(result.samples));
  field("samples_gb_s", result.samples);
  field("other_readings", result.other_readings);
  field("verified", result.verified);
  field("corruption", result.corruption);
  field("problem", result.problem);
}

void describe(auto& field, MaybeConst<Total> auto& total) {
  field.required("gpus", total.gpus);
  field.required("direction", total.flow);
  field("memory", total.memory);
  field("engine", total.engine);
  field.required("size_bytes", total.size);
  field.required("gb_s", total.rate);
}

void describe(auto& field, MaybeConst<Sweep> auto& sweep) {
  field.required("gpu", sweep.gpu);
  field.required("direction", sweep.direction);
  field("bidirectional", sweep.bidirectional);
  field("memory", sweep.memory);
  field("engine", sweep.engine);
  field.required("peak_gb_s", sweep.peak);
  field.required("size_50_bytes", sweep.half_size);
  field.required("size_90_bytes", sweep.ninety_size);
}

void describe(auto& field, MaybeConst<Latency> auto& latency) {
  field.required("gpu", latency.gpu);
  field.flattened(latency.placement);
  field.required("kind", latency.kind);
  field.required("size_bytes", latency.size);
  field("minimum_ns", latency.minimum);
  field("median_ns", latency.median);
  field("p99_ns", latency.p99);
  field("samples_ns", latency.samples);
  field("verified", latency.verified);
  field("corruption", latency.corruption);
  field("problem", latency.problem);
}

}  // namespace pcie_bandwidth::formats::json
