#include "../second_look.hpp"
#include "../sizing.hpp"
#include "each.hpp"

namespace pcie_bandwidth::measure {

void run_check(Session& session) {
  // A second host buffer is for the other way of pinning.
  const Bytes capacity = choose_capacity(session, {.host = 2}, plateau_size);
  session.expect_cases(1 + 2 * session.seats().size());
  const Probe probe(session, capacity);
  for (const Seat& seat : session.seats()) {
    for (const Direction direction : both_directions) {
      const Copying copying =
          session.copying(flow_of(direction), probe.size_for(seat.gpu), capacity);
      session.measure(case_of({seat}, copying, session.iterations()));
    }
  }
  // Only now can each GPU be held against its twins.
  for (std::size_t position = 0; position < session.run().results.size(); ++position) {
    look_again_if_doubtful(session, position, capacity, OtherPinning::try_it);
  }
}

}  // namespace pcie_bandwidth::measure
