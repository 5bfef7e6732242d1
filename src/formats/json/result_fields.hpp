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
  field("purpose", reading.purpose);
  field("pinning", reading.pinning);
  field("size_bytes", reading.size);
  field.required("gb_s", reading.rate);
  field("samples_gb_s", reading.samples);
}

// Only routes to and from the host are saved in this form.
void describe(auto& field, MaybeConst<Route> auto& route) {
  GpuIndex gpu = route.gpu();
  Direction direction = route.direction();
  field.required("gpu", gpu);
  field.required("direction", direction);
  if constexpr (requires { route = {}; }) route = host_route(gpu, direction);
}

void describe(auto& field, MaybeConst<CaseKey> auto& key) {
  field.flattened(key.route);
  field.flattened(key.placement);
  field("bidirectional", key.bidirectional);
  field("memory", key.memory);
  field("pinning", key.pinning);
  field("engine", key.engine);
  field("staging", key.staging);
  field("api", key.api);
  field.required("size_bytes", key.size);
  field("span_bytes", key.span);
  field("alongside", key.alongside);
}

void describe(auto& field, MaybeConst<Result> auto& result) {
  field.flattened(result.key);
  field("gb_s", result.rate);
  field("low_gb_s", result.low);
  field("high_gb_s", result.high);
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
