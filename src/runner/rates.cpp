#include "runner/rates.hpp"

#include <algorithm>
#include <tuple>

#include "model/statistics.hpp"

namespace pcie_bandwidth::runner {
namespace {

constexpr std::size_t fewest_sizes_in_a_sweep = 4;

Engine engine_of(Method method) {
  if (method == Method::kernel_copy) return Engine::kernel;
  return method == Method::staged_copy ? Engine::staged : Engine::dma;
}

bool took_part(const StreamRecord& stream) { return !stream.problem; }

// A batch that spans several stretches counts in each by its time there.
void spread_over(std::vector<double>& stretches, Duration begin, Duration length,
                 const Batch& batch) {
  const auto place = [&](Duration time) { return seconds_in(time - begin) / seconds_in(length); };
  const double from = place(batch.start);
  const double to = place(batch.end);
  const auto bytes = static_cast<double>(batch.moved.total().count());
  if (to <= from) return;
  for (auto at = static_cast<std::size_t>(std::max(from, 0.0)); at < stretches.size(); ++at) {
    const auto edge = static_cast<double>(at);
    if (edge >= to) break;
    stretches[at] += bytes * (std::min(to, edge + 1) - std::max(from, edge)) / (to - from);
  }
}

}  // namespace

std::vector<Batch> samples_of(const StreamRecord& stream, unsigned count) {
  std::vector<Batch> samples;
  for (const Batch& batch : stream.batches) {
    if (batch.is_sample && samples.size() < count) samples.push_back(batch);
  }
  return samples;
}

Placement placement_of(const StreamRecord& stream) {
  return {stream.plan.core, stream.plan.spec.host.node, stream.host.node,
          stream.plan.placement_asked};
}

std::optional<bool> verdict_on_data(const StreamRecord& stream) {
  if (!stream.corruptions.empty()) return false;
  return stream.verified ? std::optional(true) : std::nullopt;
}

Result describe(const CaseRecord& record, const StreamRecord& stream) {
  const StreamSpec& spec = stream.plan.spec;
  Result result{.key = {.route = host_route(stream.plan.gpu, spec.direction),
                        .memory = spec.host.memory,
                        .pinning = stream.host.pinning,
                        .engine = engine_of(spec.method),
                        .size = spec.size,
                        .placement = placement_of(stream)},
                .verified = verdict_on_data(stream),
                .problem = stream.problem};
  if (spec.buffer_slots > 1) result.key.span = spec.span();
  if (result.key.engine == Engine::staged) result.key.staging = spec.staging;
  if (!stream.corruptions.empty()) result.corruption = stream.corruptions.front();
  for (const StreamRecord& other : record.streams) {
    if (other.plan.gpu == result.key.gpu()) {
      result.key.bidirectional |= &other != &stream;
    } else if (took_part(other) && std::ranges::count(result.key.alongside, other.plan.gpu) == 0) {
      result.key.alongside.push_back(other.plan.gpu);
    }
  }
  return result;
}

std::vector<Result> results_of(const CaseRecord& record, unsigned samples) {
  std::vector<Result> results;
  for (const StreamRecord& stream : record.streams) {
    Result result = describe(record, stream);
    // One direction of a pair would look better than it is without the other.
    for (const StreamRecord& other : record.streams) {
      if (other.plan.gpu == result.key.gpu() && !result.problem) result.problem = other.problem;
    }
    for (const Batch& batch : samples_of(stream, result.problem ? 0 : samples)) {
      result.samples.push_back(Rate::of(batch.moved.total(), batch.end - batch.start));
    }
    result.rate = median(result.samples);
    if (result.rate || result.problem || result.corruption) results.push_back(std::move(result));
  }
  return results;
}

std::optional<Total> total_of(const CaseRecord& record, unsigned samples) {
  if (!record.began || !record.stopped) return std::nullopt;
  Total total;
  std::vector<const StreamRecord*> streams;
  Duration end = *record.stopped;
  for (const StreamRecord& stream : record.streams) {
    if (!took_part(stream)) continue;
    if (samples_of(stream, 1).empty()) return std::nullopt;
    const Result result = describe(record, stream);
    if (std::ranges::count(total.gpus, result.key.gpu()) == 0)
      total.gpus.push_back(result.key.gpu());
    total.flow = result.key.bidirectional ? Flow::bidir : flow_of(result.key.direction());
    total.memory = result.key.memory;
    total.engine = result.key.engine;
    total.size = result.key.size;
    end = std::min(end, stream.batches.back().end);
    streams.push_back(&stream);
  }
  if (streams.size() < 2) return std::nullopt;
  // An interrupted case has fewer samples than it was meant to.
  std::vector<double> stretches(samples_of(*streams.front(), samples).size());
  const Duration length = (end - *record.began) / stretches.size();
  if (length <= Duration::zero()) return std::nullopt;
  for (const StreamRecord* stream : streams) {
    for (const Batch& batch : stream->batches) spread_over(stretches, *record.began, length, batch);
  }
  std::vector<Rate> rates;
  rates.reserve(stretches.size());
  for (const double bytes : stretches)
    rates.push_back(Rate::from_gb_s(bytes / seconds_in(length) / 1e9));
  total.rate = *median(rates);
  return total;
}

std::vector<Sweep> sweeps_of(const std::vector<Result>& results) {
  using Key = std::tuple<GpuIndex, Memory, Engine, bool, Direction>;
  std::map<Key, std::map<Bytes, Rate>> curves;
  for (const Result& result : results) {
    if (!result.rate) continue;
    curves[{result.key.gpu(), result.key.memory, result.key.engine, result.key.bidirectional,
            result.key.direction()}][result.key.size] = *result.rate;
  }
  std::vector<Sweep> sweeps;
  for (const auto& entry : curves) {
    const auto& curve = entry.second;
    if (curve.size() < fewest_sizes_in_a_sweep) continue;
    Rate peak;
    for (const auto& point : curve) peak = std::max(peak, point.second);
    const auto first_to_reach = [&](double share) {
      return std::ranges::find_if(curve, [&](auto& point) { return point.second >= peak * share; })
          ->first;
    };
    const auto& [gpu, memory, engine, bidirectional, direction] = entry.first;
    sweeps.push_back({gpu, direction, bidirectional, memory, engine, peak, first_to_reach(0.5),
                      first_to_reach(0.9)});
  }
  return sweeps;
}

}  // namespace pcie_bandwidth::runner
