#include "runner/second_look.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "diagnose/diagnose.hpp"
#include "model/statistics.hpp"
#include "runner/ledger.hpp"
#include "runner/rates.hpp"

namespace pcie_bandwidth::runner {
namespace {

// A hiccup of the host lasts a few milliseconds. It halves a usual sample, but hardly shows in one
// of these; a rate that really swings does.
constexpr Duration long_batch_time = std::chrono::milliseconds(20);
constexpr unsigned long_look_samples = 30;

Case again(const GpuBinding& binding, const TransferConfig& copying, unsigned samples) {
  Case plan = case_of({binding}, copying, samples);
  plan.label += ", again";
  return plan;
}

// Drivers pin slowly. Half the span can only flatter, so it is enough to rule a gain out.
bool may_be_faster(Session& session, const GpuBinding& binding, TransferConfig copying,
                   const Result& first) {
  if (copying.buffer_slots == 1) return true;
  copying.buffer_slots /= 2;
  const unsigned samples = session.iterations();
  bool faster = false;
  for (Result& trial : results_of(session.execute(again(binding, copying, samples)), samples)) {
    faster = replaces(session.run(), trial, first, Keep::surely_faster);
    if (faster) trial.rate.reset();  // it may be the cache's, but damage to the data still counts
    enter(session.run(), std::move(trial), Keep::surely_faster);
  }
  return faster;
}

}  // namespace

void look_again_if_doubtful(Session& session, std::size_t position, Bytes capacity,
                            OtherPinning other_pinning) {
  using diagnose::Doubt;
  Run& run = session.run();
  const Result first = run.results[position];
  const auto doubt = [&] {
    if (!session.usable(first.key.gpu()) || !first.rate) return Doubt::none;
    return diagnose::doubt_about(run, run.results[position], session.request().expectations);
  };
  // Other GPUs or the other direction were part of that case, and explain what it showed.
  if (!first.key.alongside.empty() || first.key.bidirectional || doubt() == Doubt::none) return;

  const Placement& place = first.key.placement;
  const GpuBinding binding =
      make_binding(run.host.nodes, first.key.gpu(), place.core, place.requested_node, place.asked);
  const auto buffer_slots = static_cast<unsigned>(span_of(first.key) / first.key.size);
  TransferConfig usual =
      session.copying(flow_of(first.key.direction()), first.key.size, capacity, buffer_slots);
  usual.memory = first.key.memory;
  if (first.key.engine == Engine::kernel) usual.method = Method::kernel_copy;
  TransferConfig other = usual;
  const bool switches = other_pinning == OtherPinning::try_it;
  if (switches) other.pinning = first.key.pinning == Pinning::own ? Pinning::driver : Pinning::own;

  const auto look = [&](const TransferConfig& copying, unsigned samples, Duration batch_time,
                        Keep keep) {
    Case plan = again(binding, copying, samples);
    plan.batch_time = batch_time;
    session.measure(plan, keep);
  };
  if (doubt() == Doubt::mild && may_be_faster(session, binding, other, first)) {
    look(other, session.iterations(), usual_batch_time, Keep::surely_faster);
  }
  if (doubt() == Doubt::serious) {
    const unsigned samples = std::max(session.iterations(), switches ? long_look_samples : 0);
    // Many samples make a long look by themselves.
    const Duration batch_time =
        samples > 4 * long_look_samples ? usual_batch_time : long_batch_time;
    // The long look replaces the short one even if it is slower: a good moment may have been luck.
    look(usual, samples, batch_time, Keep::latest);
    if (switches && doubt() != Doubt::none) look(other, samples, batch_time, Keep::faster);
  }

  const Result& kept = run.results[position];
  const auto much_slower = [&](const Reading& reading) {
    return reading.pinning != first.key.pinning || reading.rate < *kept.rate * unhindered_share;
  };
  if (kept.key.pinning != first.key.pinning &&
      std::ranges::all_of(kept.other_readings, much_slower)) {
    run.notes.push_back(fmt::format(
        "GPU {} {} reached {} with --pinning {}, but only {} with --pinning {}. That is the "
        "driver's doing, not the link's.",
        first.key.gpu(), name_of(first.key.direction()), to_string(*kept.rate),
        name_of(*kept.key.pinning), to_string(*first.rate), name_of(*first.key.pinning)));
  }
}

}  // namespace pcie_bandwidth::runner
