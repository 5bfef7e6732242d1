#include "commands/check/run.hpp"

#include "runner/second_look.hpp"
#include "runner/sizing.hpp"

namespace pcie_bandwidth::commands {

using namespace runner;

Answer run_check(Session& session) {
  Answer answer;
  // A second host buffer is for the other way of pinning.
  constexpr Buffers buffers{.host = 2};
  const Bytes capacity = choose_capacity(session, buffers, plateau_size);
  session.expect_cases(1 + 2 * session.bindings().size());
  const Probe probe(session, capacity, choose_span(session, buffers));
  for (const GpuBinding& binding : session.bindings()) {
    const Bytes size = probe.size_for(binding.gpu);
    for (const Direction direction : both_directions) {
      const TransferConfig copying = session.copying(flow_of(direction), size, capacity,
                                                     probe.buffer_slots_for(binding.gpu, size));
      session.measure(case_of({binding}, copying, session.iterations()));
    }
  }
  // Only now can each GPU be held against its twins.
  for (std::size_t position = 0; position < session.run().results.size(); ++position) {
    look_again_if_doubtful(session, position, capacity, OtherPinning::try_it);
  }
  return answer;
}

}  // namespace pcie_bandwidth::commands
