// Copies from GPU to GPU, on the simulated clock.

#include <utility>

#include "runner/simulation.hpp"

namespace pcie_bandwidth::runner {

class SimulatedPeerStream : public Stream {
 public:
  SimulatedPeerStream(Simulation& world, unsigned from, StreamSpec spec, Calling calling)
      : world_(world),
        clock_(*world.scheduler_),
        from_(from),
        to_(number_of(spec.peer.value().gpu)),
        spec_(std::move(spec)),
        calling_(std::move(calling)) {
    if (!is_direct()) return;
    calling_(Party::direct_path);
    if (path().fault == Fault::refused) throw DeviceError(ProblemKind::unsupported, "too many");
    clock_.sleep_until(clock_.now() + enabling_time);
  }
  SimulatedPeerStream(const SimulatedPeerStream&) = delete;
  SimulatedPeerStream& operator=(const SimulatedPeerStream&) = delete;
  ~SimulatedPeerStream() override {
    const auto lock = clock_.lock();
    for (const auto flow : flows_) world_.flowing_.erase(flow);
    world_.direct_flows_.erase({from_, to_});
  }

  // A stream loads its path from its first batch until it is closed.
  Moved batch(unsigned copies) override {
    strike();
    const Duration start = clock_.now();
    load_path();
    clock_.sleep_until(start + 1ns);  // lets all that start at this instant do so
    const Bytes bytes = spec_.size * copies;
    clock_.sleep_until(start + rate().time_for(bytes) + (is_direct() ? 8us : 16us));
    return Moved::one_way(Direction::d2h, bytes);
  }

  // As long as they take for a stream to the host.
  void poison_destination() override { clock_.sleep_until(clock_.now() + share_of(4ms)); }
  Checked verify() override {
    calling_(Party::destination);
    clock_.sleep_until(clock_.now() + share_of(8ms));
    if (!is_direct() || path().fault != Fault::corrupt) return {.intact = spec_.span()};
    return {.corruptions = {{.offset = 8_B, .expected = {1}, .found = {2}}}};
  }
  HostFacts host_facts() const override { return {Pinning::own, spec_.host.node}; }

 private:
  using Fault = SimulatedPath::Fault;

  static constexpr Duration enabling_time = 1ms;
  static constexpr double staging_share = 0.875;  // of the slower link, as on an H200

  bool is_direct() const { return spec_.method == Method::direct_peer_copy; }
  SimulatedPath path() const { return world_.direct_path(from_, to_, clock_.now()).value(); }
  Duration share_of(Duration time) const {
    return time * spec_.span().count() / beyond_cache.count();
  }

  void strike() {
    for (const auto& [party, gpu] : {std::pair(Party::source, from_), {Party::destination, to_}}) {
      calling_(party);
      if (clock_.now() >= world_.gpus[gpu].lost_at) {
        throw DeviceError(ProblemKind::lost, "it fell off the bus");
      }
    }
    if (!is_direct()) return;
    calling_(Party::direct_path);
    if (path().fault == Fault::failing) throw DeviceError(ProblemKind::lost, "the copy failed");
    auto lock = clock_.lock();
    clock_.wait(
        lock, [hangs = path().fault == Fault::hanging, this] { return !hangs || world_.over_; },
        Scheduler::forever);
  }

  void load_path() {
    const auto lock = clock_.lock();
    auto& flowing = world_.flowing_;
    if (is_direct()) {
      world_.direct_flows_.insert({from_, to_});
    } else if (flows_.empty()) {
      flows_ = {flowing.insert(flowing.end(), {from_, Direction::d2h}),
                flowing.insert(flowing.end(), {to_, Direction::h2d})};
    }
  }

  Rate rate() const {
    const auto lock = clock_.lock();
    if (!is_direct()) {
      return std::min(world_.rate_of(*flows_[0]), world_.rate_of(*flows_[1])) * staging_share;
    }
    const SimulatedPath way = path();
    double gb_s = way.gb_s;
    if (world_.direct_flows_.contains({to_, from_})) gb_s = std::min(gb_s, way.both_ways_gb_s / 2);
    if (world_.direct_flows_.size() > 2) gb_s = std::min(gb_s, way.crowded_gb_s);
    return Rate::from_gb_s(gb_s);
  }

  Simulation& world_;
  SimulatedScheduler& clock_;
  unsigned from_;
  unsigned to_;
  StreamSpec spec_;
  Calling calling_;
  std::vector<std::list<Simulation::Flowing>::iterator> flows_;
};

std::unique_ptr<Stream> Simulation::open_to_peer(unsigned from, const StreamSpec& spec,
                                                 Calling calling) {
  return std::make_unique<SimulatedPeerStream>(*this, from, spec, std::move(calling));
}

}  // namespace pcie_bandwidth::runner
