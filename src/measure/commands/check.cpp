#include "../second_look.hpp"
#include "../sizing.hpp"
#include "each.hpp"

namespace pcie_bandwidth::measure {

void run_check(Session& session) {
  // A second host buffer is for the other way of pinning.
  constexpr Buffers buffers{.host = 2};
  const Bytes capacity = choose_capacity(session, buffers, plateau_size);
  session.expect_cases(1 + 2 * session.seats().size());
  const Probe probe(session, capacity, choose_span(session, buffers));
  for (const Seat& seat : session.seats()) {
    const Bytes size = probe.size_for(seat.gpu);
    for (const Direction direction : both_directions) {
      const Copying copying =
          session.copying(flow_of(direction), size, capacity, probe.stretches_for(seat.gpu, size));
      session.measure(case_of({seat}, copying, session.iterations()));
    }
  }
  // Only now can each GPU be held against its twins.
  for (std::size_t position = 0; position < session.run().results.size(); ++position) {
    look_again_if_doubtful(session, position, capacity, OtherPinning::try_it);
  }
}

}  // namespace pcie_bandwidth::measure
