#include "runner/turns.hpp"

#include <algorithm>

#include "stats/estimate.hpp"

namespace pcie_bandwidth::runner {
namespace {

using namespace std::chrono_literals;

constexpr double narrow_interval = 0.01;

// A hiccup of the host lasts a few milliseconds. It halves a usual sample, but hardly shows in one
// of these; a rate that really swings does.
constexpr Duration long_batch_time = 20ms;
// A block outlasts one level of a shared host, and nine of them are an estimate's nine blocks.
constexpr unsigned long_block_samples = 7;
constexpr Rounds long_rounds{.fewest = 5, .most = 9, .time_limit = 1500ms};

struct Turn {
  Sampled so_far;
  Duration copying{};
  bool done = false;
};

bool has_enough(const Turn& turn, unsigned blocks, const Rounds& rounds) {
  const bool at_limit =
      blocks >= rounds.most || (rounds.time_limit && turn.copying >= *rounds.time_limit);
  return std::ranges::all_of(turn.so_far.streams, [&](const Measurement& stream) {
    if (stream.samples.empty()) return true;
    if (stream.samples.size() < rounds.fewest_samples) return false;
    const auto uncertainty = stats::uncertainty(*stats::estimate(stream.samples));
    return at_limit || (blocks >= rounds.fewest && uncertainty && *uncertainty <= narrow_interval);
  });
}

// A check sees only the last copies, so the last block's is as good as that of an unbroken case.
Case without_check(Case block) {
  for (StreamPlan& stream : block.streams) stream.spec.verify = false;
  return block;
}

}  // namespace

std::vector<CaseResults> measure_in_turns(Session& session, std::vector<Case> blocks, Rounds rounds,
                                          Purpose purpose) {
  session.expect_more_cases(blocks.size() * (rounds.fewest - 1));
  std::vector<Turn> turns(blocks.size());
  for (unsigned round = 1; !std::ranges::all_of(turns, &Turn::done); ++round) {
    const bool may_be_last = round >= rounds.fewest || rounds.time_limit;
    for (std::size_t at = 0; at < blocks.size(); ++at) {
      Turn& turn = turns[at];
      if (turn.done) continue;
      const CaseRecord record =
          session.execute(may_be_last ? blocks[at] : without_check(blocks[at]));
      blocks[at].waits_for_links = false;
      if (record.began && record.stopped) turn.copying += *record.stopped - *record.began;
      pool(turn.so_far, sampled(record, blocks[at].samples.value()));
      turn.done = record.streams.empty() || has_enough(turn, round, rounds);
    }
  }
  std::vector<CaseResults> results;
  results.reserve(turns.size());
  for (Turn& turn : turns) results.push_back(session.record(std::move(turn.so_far), purpose));
  return results;
}

std::vector<CaseResults> measure_side_by_side(Session& session, std::vector<Case> cases,
                                              Purpose purpose) {
  if (cases.empty()) return {};
  const unsigned rounds = std::clamp(cases.front().samples.value(), 3U, 5U);
  for (Case& block : cases) block.samples = (block.samples.value() + rounds - 1) / rounds;
  return measure_in_turns(session, std::move(cases), {.fewest = rounds}, purpose);
}

std::vector<CaseResults> measure_long(Session& session, std::vector<Case> cases) {
  Rounds rounds = long_rounds;
  rounds.fewest_samples = session.iterations();
  const unsigned samples =
      std::max(long_block_samples, (rounds.fewest_samples - 1) / rounds.most + 1);
  for (Case& block : cases) {
    block.label += ", for longer";
    block.samples = samples;
    // Many samples make a long reading by themselves.
    block.batch_time = std::max(usual_batch_time, long_batch_time * long_block_samples / samples);
  }
  session.expect_more_cases(cases.size());
  return measure_in_turns(session, std::move(cases), rounds);
}

}  // namespace pcie_bandwidth::runner
