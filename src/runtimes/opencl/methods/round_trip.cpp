#include <algorithm>
#include <deque>
#include <utility>

#include "runtimes/opencl/batch_wait.hpp"
#include "runtimes/opencl/device_pattern.hpp"
#include "runtimes/opencl/methods/methods.hpp"

namespace pcie_bandwidth::opencl {
namespace {

// Checks every byte at the link's speed. Each pass has a pattern of its own, and four steps:
//
//   a kernel writes it -> source --d2h--> host --h2d--> sink -> a kernel checks it
//
// The kernels work on a queue of their own while neighbouring passes are being copied, so there
// are several buffers of each kind. A pass keeps its host buffer until it has been checked,
// because that copy tells which direction did any damage.
class RoundTrip : public Stream {
 public:
  explicit RoundTrip(const StreamSetup& setup)
      : spec_(setup.spec),
        both_ways_(spec_.method == Method::round_trip_both_ways),
        turn_(spec_.size * spec_.transfers_per_turn),
        down_(setup.lane.queue()),
        up_(both_ways_ ? setup.lane.context().make_queue() : down_),
        side_(setup.lane.context().make_queue()),
        on_device_(setup.lane.context(), side_) {
    for (unsigned count = 0; count < 2; ++count) {
      sources_.push_back(setup.lane.context().make_device_buffer(turn_));
      sinks_.push_back(setup.lane.context().make_device_buffer(turn_));
    }
    for (unsigned count = 0; count < (both_ways_ ? 3U : 2U); ++count) {
      hosts_.push_back(allocate_for_copies(setup.lane, setup.work, spec_.host, turn_));
    }
    facts_ = hosts_.front()->facts(setup.work.numa());
    fill_next_source();
    side_.finish();
  }
  RoundTrip(const RoundTrip&) = delete;
  RoundTrip& operator=(const RoundTrip&) = delete;
  ~RoundTrip() override { up_.drain(); }

  Moved batch(unsigned /*copies*/) override { return turn(both_ways_ || sent_ == returned_); }

  Checked after_batch() override {
    side_.finish();
    if (!std::exchange(checking_, false)) return {};
    const auto corruption = judge(on_device_.finish_check());
    ++checked_;
    patterns_.pop_front();
    if (corruption) return {.corruptions = {*corruption}};
    return {.intact = turn_ * 2};
  }

  // Brings home the passes that are still on their way.
  Checked verify() override {
    Checked all;
    while (spec_.verify && checked_ < sent_) {
      turn(false);
      const Checked last = after_batch();
      all.intact += last.intact;
      all.corruptions.insert(all.corruptions.end(), last.corruptions.begin(),
                             last.corruptions.end());
    }
    return all;
  }

  HostFacts host_facts() const override { return facts_; }

 private:
  using Pass = std::uint64_t;

  Moved turn(bool send) {
    const bool give_back = returned_ < sent_;
    for (unsigned transfer = 0; transfer < spec_.transfers_per_turn; ++transfer) {
      const Bytes at = spec_.size * transfer;
      if (send) down_.enqueue_copy(Direction::d2h, source(sent_), at, host(sent_, at));
      if (give_back) up_.enqueue_copy(Direction::h2d, sink(returned_), at, host(returned_, at));
    }
    down_.flush();
    up_.flush();
    if (send) fill_next_source();
    checking_ = spec_.verify && checked_ < returned_;
    if (checking_) on_device_.start_check(sink(checked_), 0_B, turn_, patterns_.front());
    side_.flush();
    wait_.finish(down_);
    if (both_ways_) wait_.finish(up_);
    sent_ += send ? 1 : 0;
    returned_ += give_back ? 1 : 0;
    return {.h2d = give_back ? turn_ : 0_B, .d2h = send ? turn_ : 0_B};
  }

  void fill_next_source() {
    const Pattern pattern = Pattern::fresh();
    on_device_.fill(source(filled_++), turn_, pattern);
    if (spec_.verify) patterns_.push_back(pattern);
  }

  std::optional<Corruption> judge(const DevicePattern::Answer& answer) {
    if (!answer.wrong_word) return answer.damaged;
    const Bytes at = *answer.wrong_word;
    const Bytes size = std::min(Pattern::word_size, turn_ - at);
    const Pattern& pattern = patterns_.front();
    auto corruption = pattern.check(part_of(host_of(checked_).bytes(), at, size), at);
    if (corruption) {
      corruption->direction = Direction::d2h;
    } else {
      std::vector<std::byte> arrived(size.count());
      side_.copy_now(Direction::d2h, sink(checked_), at, arrived);
      // If the word is right after all, the card misread it, and neither direction is to blame.
      corruption = pattern.check(arrived, at).value_or(Corruption{.offset = at});
      if (!corruption->found.empty()) corruption->direction = Direction::h2d;
    }
    corruption->offset = Bytes(corruption->offset.count() % spec_.size.count());
    return corruption;
  }

  const cl::Buffer& source(Pass pass) const { return sources_[pass % sources_.size()]; }
  const cl::Buffer& sink(Pass pass) const { return sinks_[pass % sinks_.size()]; }
  HostBuffer& host_of(Pass pass) const { return *hosts_[pass % hosts_.size()]; }
  std::span<std::byte> host(Pass pass, Bytes at) const {
    return part_of(host_of(pass).bytes(), at, spec_.size);
  }

  StreamSpec spec_;
  bool both_ways_;
  Bytes turn_;
  Queue down_;
  Queue up_;
  Queue side_;
  DevicePattern on_device_;
  std::vector<cl::Buffer> sources_;
  std::vector<cl::Buffer> sinks_;
  std::vector<std::unique_ptr<HostBuffer>> hosts_;
  HostFacts facts_;
  BatchWait wait_{spec_.shares_core};

  // How many passes have taken each step.
  Pass filled_ = 0;
  Pass sent_ = 0;
  Pass returned_ = 0;
  Pass checked_ = 0;
  bool checking_ = false;
  std::deque<Pattern> patterns_;  // of the passes not yet checked
};

}  // namespace

std::unique_ptr<Stream> open_round_trip(const StreamSetup& setup) {
  return std::make_unique<RoundTrip>(setup);
}

}  // namespace pcie_bandwidth::opencl
