#include "commands/tune/run.hpp"

#include <algorithm>

#include "commands/matrix/candidate_placements.hpp"
#include "runner/rates.hpp"
#include "runner/sizing.hpp"

namespace pcie_bandwidth::commands {

using namespace runner;

namespace {

// Beyond the CPU's caches, or pageable and staged copies would look better than they are.
constexpr Bytes preferred_buffer = 256_MiB;
constexpr Bytes smallest_size = 4_KiB;
constexpr unsigned search_samples = 5;
constexpr unsigned confirming_samples = 15;
// A gain below this is not worth a thread or another engine, and may be noise.
constexpr double least_gain = 0.03;
constexpr unsigned most_threads = 32;

// Searches one GPU. A search picks what was lucky, so each winner is measured again, and that
// second rate is the one reported.
class Tuner {
 public:
  Tuner(Session& session, GpuBinding binding, Bytes buffer)
      : session_(session), binding_(std::move(binding)), buffer_(buffer) {
    for (Bytes size = std::min(smallest_size, buffer); size <= buffer; size = size * 2)
      sizes_.push_back(size);
  }

  void tune(Tuning& tuning) {
    tuning.pin_time = pin_time();
    for (const Direction direction : both_directions) {
      flow_ = flow_of(direction);
      DirectionTuning& found = tuning.directions.emplace_back(DirectionTuning{direction});
      const auto dma = sweep(Method::queued_copy);
      find_knees(dma, found);
      weigh_pageable(tuning.pin_time, found);
      weigh_kernel(dma, found);
    }
    flow_ = Flow::bidir;
    if (!rate(copying(buffer_), confirming_samples)) return;
    tuning.bidirectional = session_.run().totals.back().rate;
    const auto h2d = tuning.directions.front().peak;
    const auto d2h = tuning.directions.back().peak;
    if (h2d && d2h)
      tuning.overlap_gain = (*tuning.bidirectional / *h2d + *tuning.bidirectional / *d2h) / 2;
  }

 private:
  using Curve = std::map<Bytes, Rate>;

  // Of those beyond the CPU's cache, if the link is fast enough to have any.
  static Bytes fastest_size(const Curve& curve) {
    const auto rank = [](const auto& point) {
      return std::pair(point.first >= beyond_cache, point.second);
    };
    return std::ranges::max_element(curve, {}, rank)->first;
  }

  TransferConfig copying(Bytes size, Method method = Method::queued_copy,
                         Memory memory = Memory::pinned) const {
    TransferConfig copying = session_.copying(flow_, size, buffer_);
    copying.method = method;
    copying.memory = memory;
    return copying;
  }

  std::optional<Rate> rate(const TransferConfig& copying, unsigned samples) {
    const auto results = session_.measure(case_of({binding_}, copying, samples));
    return results.empty() ? std::nullopt : results.front().rate;
  }

  Curve sweep(Method method) {
    Curve curve;
    for (const Bytes size : sizes_) {
      const auto found = rate(copying(size, method), search_samples);
      if (!found) break;
      curve[size] = *found;
    }
    return curve;
  }

  std::optional<Rate> confirmed_peak(const Curve& curve, Method method) {
    if (curve.empty()) return std::nullopt;
    const Bytes size = fastest_size(curve);
    return rate(copying(size, method), confirming_samples);
  }

  void find_knees(const Curve& curve, DirectionTuning& found) {
    found.peak = confirmed_peak(curve, Method::queued_copy);
    if (!found.peak) return;
    const Bytes peak_size = fastest_size(curve);
    const auto smallest_to_reach = [&](double share, Bytes from) {
      const Rate wanted = *found.peak * share;
      for (const auto& [size, first] : curve) {
        if (size >= peak_size) break;
        if (size >= from && first >= wanted && rate(copying(size), confirming_samples) >= wanted)
          return size;
      }
      return peak_size;
    };
    found.size_90 = smallest_to_reach(0.9, 0_B);
    found.size_99 = smallest_to_reach(0.99, *found.size_90);
  }

  std::optional<Duration> pin_time() {
    const Case plan =
        case_of({binding_}, copying(sizes_.front(), Method::pin_and_unpin, Memory::pageable),
                search_samples);
    for (const Result& result : results_of(session_.execute(plan), search_samples)) {
      if (result.rate && result.verified == true) return result.rate->time_for(buffer_);
    }
    return std::nullopt;
  }

  void weigh_pageable(std::optional<Duration> pin_time, DirectionTuning& found) {
    found.pageable =
        rate(copying(buffer_, Method::queued_copy, Memory::pageable), confirming_samples / 2);
    if (!found.pageable || !found.peak) return;
    if (pin_time && *found.peak > *found.pageable * (1 + least_gain)) {
      const Duration saved = found.pageable->time_for(buffer_) - found.peak->time_for(buffer_);
      found.pinning_pays_after =
          static_cast<unsigned>(seconds_in(*pin_time) / seconds_in(saved)) + 1;
    }
    const Staging best = best_staging(*found.peak);
    found.staged = staged_rate(best, confirming_samples);
    if (!found.staged) return;
    found.staging = best;
    found.staging_gain = *found.staged / *found.pageable;
  }

  std::optional<Rate> staged_rate(Staging staging, unsigned samples) {
    TransferConfig staged = copying(buffer_, Method::staged_copy, Memory::pageable);
    staged.staging = staging;
    return rate(staged, samples);
  }

  // Threads first, then the chunk. More of either must earn its keep.
  Staging best_staging(Rate peak) {
    const auto cores = std::min(static_cast<unsigned>(binding_.helper_cores.size()), most_threads);
    Staging best{1, std::min(2_MiB, buffer_ / 8)};
    Rate best_rate;
    const auto consider = [&](Staging staging) {
      if (best_rate * (1 + least_gain) > peak || staging.chunk * staging.threads * 4 > buffer_)
        return;
      const Rate found = staged_rate(staging, search_samples).value_or(Rate{});
      if (found <= best_rate * (1 + least_gain)) return;
      best = staging;
      best_rate = found;
    };
    for (const unsigned threads : {1U, 2U, 4U, 8U, 12U, 16U, 24U, most_threads}) {
      consider({std::min(threads, cores), best.chunk});
      if (threads >= cores) break;
    }
    const Staging by_threads = best;
    for (const Bytes chunk : {256_KiB, 512_KiB, 1_MiB, 4_MiB, 8_MiB}) {
      if (chunk != by_threads.chunk) consider({by_threads.threads, chunk});
    }
    return best;
  }

  void weigh_kernel(const Curve& dma, DirectionTuning& found) {
    const Curve kernel = sweep(Method::kernel_copy);
    found.kernel_peak = confirmed_peak(kernel, Method::kernel_copy);
    const auto wins = [](std::optional<Rate> one, std::optional<Rate> other) {
      return one && other && *one > *other * (1 + least_gain);
    };
    for (const auto& [size, first] : kernel) {
      if (!dma.contains(size) || !wins(first, dma.at(size))) continue;
      const auto by_kernel = rate(copying(size, Method::kernel_copy), search_samples * 2);
      const auto by_dma = rate(copying(size), search_samples * 2);
      if (wins(by_kernel, by_dma)) found.kernel_wins.push_back({size, *by_kernel, *by_dma});
    }
  }

  Session& session_;
  GpuBinding binding_;
  Bytes buffer_;
  std::vector<Bytes> sizes_;
  Flow flow_ = Flow::h2d;
};

GpuBinding best_binding(Session& session, const Probe& probe, const GpuBinding& usual, Bytes size) {
  if (usual.asked) return usual;
  const auto columns = candidate_placements(session, usual);
  if (columns.size() < 2) return usual;
  const TransferConfig copying =
      session.copying({}, size, size, probe.buffer_slots_for(usual.gpu, size));
  const auto cells = compare_columns(session, columns, {Flow::h2d, Flow::d2h}, copying);
  const auto best = std::ranges::find_if(cells, &MatrixCell::best);
  if (best == cells.end()) return usual;
  const GpuBinding& binding = columns[best - cells.begin()];
  return binding.node == usual.node ? usual : binding;
}

}  // namespace

Answer run_tune(Session& session) {
  Answer answer;
  // Pinned for each direction, pageable, the kernel's, and the staging chunks.
  const Bytes capacity = choose_capacity(session, {.host = 5, .device = 2}, preferred_buffer);
  constexpr std::size_t usual_cases_per_gpu = 100;
  session.expect_cases(usual_cases_per_gpu * session.bindings().size());
  // Each node that is tried gets a buffer as well.
  const auto nodes = static_cast<unsigned>(session.run().host.nodes.size());
  const Probe probe(session, capacity, choose_span(session, {.host = 4 + nodes, .device = 2}));
  for (const GpuBinding& usual : session.bindings()) {
    const Bytes buffer = probe.size_for(usual.gpu, std::chrono::milliseconds(20));
    const GpuBinding binding = best_binding(session, probe, usual, std::min(buffer, plateau_size));
    Tuning& tuning = answer.own.edit<std::vector<Tuning>>().emplace_back(Tuning{
        .gpu = binding.gpu, .buffer = buffer, .node = binding.node, .cores = binding.helper_cores});
    Tuner(session, binding, buffer).tune(tuning);
  }
  return answer;
}

}  // namespace pcie_bandwidth::commands
