#include "diagnose/grading.hpp"

#include <algorithm>

#include "diagnose/diagnose.hpp"
#include "diagnose/max_link_mode.hpp"
#include "diagnose/steadiness.hpp"
#include "diagnose/thresholds.hpp"
#include "diagnose/wander.hpp"
#include "model/statistics.hpp"

namespace pcie_bandwidth::diagnose {
namespace {

bool is_large(const Run& run, const Gpu& gpu, Bytes size) {
  if (gives_verdict(run) || size >= threshold::large_size) return true;
  return gpu.link.rate && gpu.link.rate->time_for(size) >= threshold::large_time;
}

bool are_alike(const Gpu& one, const Gpu& other) {
  return one.model && one.model == other.model && one.link.mode == other.link.mode &&
         one.attachment == other.attachment;
}

// For a mere remark, another large size is as good as a second reading.
bool has_second_size(const Run& run, const Gpu& gpu, const Result& result) {
  return std::ranges::any_of(results_of(run, gpu), [&](const Result* other) {
    return other->key.direction() == result.key.direction() && other->key.size != result.key.size &&
           is_fair(run, gpu, *other);
  });
}

}  // namespace

std::optional<Rate> gradable_link_rate(const Gpu& gpu) {
  if (gpu.attachment != Attachment::pcie || !gpu.link.under_load) return std::nullopt;
  return gpu.link.rate;
}

bool is_impossible(const Gpu& gpu, const Result& result) {
  auto ceiling = gradable_link_rate(gpu);
  if (!ceiling) return false;
  for (const LinkFall& fall : gpu.link.falls) ceiling = std::max(ceiling, rate_of(fall.from));
  return result.rate > ceiling;
}

bool rates_count(const Run& run, const Gpu& gpu) {
  if (gpu.busy == true || gpu.failure) return false;
  return std::ranges::none_of(results_of(run, gpu),
                              [&](const Result* result) { return is_impossible(gpu, *result); });
}

bool is_undisturbed(const Run& run, const Gpu& gpu, const Result& result) {
  const Soak* const soak = soak_of(run, gpu);
  const bool alone = soak != nullptr ? !soak->slowed_by_others : result.key.alongside.empty();
  return result.rate && alone && result.key.memory == Memory::pinned && gpu.pins_memory &&
         result.key.engine == Engine::dma && gpu.attachment != Attachment::shared_memory &&
         is_large(run, gpu, result.key.size);
}

bool is_remote(const Run& run, const Gpu& gpu, const Result& result) {
  return core_is_remote(run, gpu, result.key.placement) ||
         pages_are_remote(run, gpu, result.key.placement);
}

bool is_fair(const Run& run, const Gpu& gpu, const Result& result) {
  return !result.key.bidirectional && is_undisturbed(run, gpu, result) &&
         !is_remote(run, gpu, result);
}

const Result* best_fair_result(const Run& run, const Gpu& gpu, Direction direction) {
  const Result* best = nullptr;
  for (const Result* result : results_of(run, gpu)) {
    if (result->key.direction() != direction || !is_fair(run, gpu, *result)) continue;
    if (best == nullptr || result->rate > best->rate) best = result;
  }
  return best;
}

bool has_unread_hop(const Link& link) {
  return std::ranges::any_of(real_hops_upwards(link), [](const Hop* hop) {
    return !hop->rate && hop->port_kind != PortKind::emulated && hop->port_kind != PortKind::hidden;
  });
}

std::optional<Severity> slowness_of(const GpuUnderTest& tested, const Result& result) {
  if (!result.rate) return std::nullopt;
  if (tested.min_rate) {
    return result.rate < tested.min_rate ? std::optional(Severity::fail) : std::nullopt;
  }
  const auto link_rate = gradable_link_rate(tested.gpu);
  if (!link_rate || !is_fair(tested.run, tested.gpu, result)) return std::nullopt;
  const double share = *result.rate / *link_rate;
  if (share >= threshold::remark_share || has_unread_hop(tested.gpu.link)) return std::nullopt;
  if (share >= threshold::warn_share) return Severity::info;
  return share >= threshold::fail_share ? Severity::warn : Severity::fail;
}

std::optional<Rate> outrun_by(const GpuUnderTest& tested, const Result& result) {
  const Run& run = tested.run;
  if (tested.min_rate || !is_fair(run, tested.gpu, result)) return std::nullopt;
  std::vector<const Result*> peers;
  for (const Gpu& other : run.gpus) {
    if (&other == &tested.gpu || !are_alike(tested.gpu, other)) continue;
    const Result* const peer = best_fair_result(run, other, result.key.direction());
    if (peer != nullptr && rates_count(run, other)) peers.push_back(peer);
  }
  if (peers.empty()) return std::nullopt;
  std::ranges::sort(peers, {}, &Result::rate);
  // The lower median, so that one fast card does not make the normal ones odd.
  const Result& typical = *peers[(peers.size() - 1) / 2];
  const auto noise = noise_between(result.samples, typical.samples);
  const double deficit = 1 - *result.rate / *typical.rate;
  const double allowed =
      threshold::odd_deficit + wander_between(tested.gpu.link, result.samples, typical.samples);
  return noise && deficit > std::max(allowed, *noise) ? typical.rate : std::nullopt;
}

Doubt doubt_about(const Run& run, const Result& result, const Expectations& expectations) {
  const Gpu* const gpu = find_gpu(run, result.key.gpu());
  if (gpu == nullptr || gpu->busy == true || gpu->failure) return Doubt::none;
  const GpuUnderTest tested = gpu_under_test(run, *gpu, expectations);
  const auto slowness = slowness_of(tested, result);
  if (slowness > Severity::info || is_impossible(*gpu, result) || outrun_by(tested, result) ||
      (is_fair(run, *gpu, result) && has_dip(result.samples))) {
    return Doubt::serious;
  }
  return slowness && !has_second_size(run, *gpu, result) ? Doubt::mild : Doubt::none;
}

}  // namespace pcie_bandwidth::diagnose
