#include "runner/session.hpp"

#include <algorithm>
#include <utility>

#include "diagnose/diagnose.hpp"
#include "runner/ledger.hpp"
#include "runner/rates.hpp"

namespace pcie_bandwidth::runner {
namespace {

// A case that is run again replaces the first try, but not its bad news.
void carry_over_faults(const CaseRecord& earlier, CaseRecord& record) {
  for (const StreamRecord& old : earlier.streams) {
    const auto again = std::ranges::find_if(record.streams, [&](const StreamRecord& stream) {
      return stream.plan.gpu == old.plan.gpu && stream.plan.spec.channel == old.plan.spec.channel;
    });
    if (again == record.streams.end()) {
      StreamRecord& dropped = record.streams.emplace_back(old);
      if (!dropped.problem) dropped.problem = {ProblemKind::lost, "the GPU was given up"};
    } else if (!old.corruptions.empty()) {
      again->corruptions = old.corruptions;
    }
  }
}

}  // namespace

Session::Session(const Request& request, Machine& machine, const Observer& observer, Run& run,
                 std::vector<RuntimeDevice> cards, std::vector<GpuBinding> bindings)
    : request_(request),
      machine_(machine),
      observer_(observer),
      run_(run),
      cards_(std::move(cards)),
      bindings_(std::move(bindings)),
      runner_(machine, request.timeout) {
  for (const RuntimeDevice& offer : cards_) {
    const auto streams = machine.streams_on(offer);
    machine.devices.push_back(streams);
    runner_.add(offer.gpu, streams);
  }
}

const RuntimeDevice& Session::card(GpuIndex gpu) const {
  return *std::ranges::find_if(cards_,
                               [&](const RuntimeDevice& offer) { return offer.gpu.index == gpu; });
}

bool Session::usable(GpuIndex gpu) const {
  return !find_gpu(run_, gpu)->skipped && std::ranges::count(given_up_, gpu) == 0;
}

std::vector<GpuBinding> Session::bindings() const {
  auto bindings = bindings_;
  std::erase_if(bindings, [this](const GpuBinding& binding) { return !usable(binding.gpu); });
  return bindings;
}

TransferConfig Session::copying(Flow flow, Bytes size, Bytes capacity,
                                unsigned buffer_slots) const {
  return {.flow = flow,
          .size = size,
          .buffer_slots = buffer_slots,
          .capacity = capacity,
          .pinning = request_.pinning,
          .verify = request_.verify};
}

CaseRecord Session::execute_once(Case plan) {
  if (machine_.scheduler->interrupted()) throw Interrupted();
  std::erase_if(plan.streams, [this](const StreamPlan& stream) { return !usable(stream.gpu); });
  CaseRecord record =
      runner_.run(plan, [&](double of_case) { report_progress(plan.label, of_case); });
  give_up_failed(record);
  refresh_links();
  return record;
}

CaseRecord Session::execute(const Case& plan) {
  std::size_t failures = given_up_.size();
  CaseRecord record = execute_once(plan);
  for (bool woken = false; !machine_.scheduler->interrupted();) {
    // The survivors' samples were taken partly with the lost GPU beside them, and partly without.
    const bool thinned = std::exchange(failures, given_up_.size()) != given_up_.size();
    if (!thinned && (std::exchange(woken, true) || !wake_links(record))) break;
    if (machine_.scheduler->interrupted()) break;
    CaseRecord again = execute_once(plan);
    carry_over_faults(record, again);
    record = std::move(again);
  }
  done_ += (1 - done_) / static_cast<double>(std::max<std::size_t>(cases_left_, 2));
  cases_left_ -= cases_left_ > 1 ? 1 : 0;
  return record;
}

std::vector<Result> Session::measure(const Case& plan, Keep keep) {
  const CaseRecord record = execute(plan);
  auto results = results_of(record, plan.samples.value());
  for (Result& result : results) {
    result = enter(run_, std::move(result), record.interrupted ? Keep::faster : keep);
  }
  if (const auto total = total_of(record, *plan.samples)) enter(run_, *total);
  if (record.interrupted) throw Interrupted();
  return results;
}

void Session::refresh_links() {
  for (const GpuBinding& binding : bindings_)
    find_gpu(run_, binding.gpu)->link = runner_.link_of(binding.gpu);
}

void Session::give_up_failed(CaseRecord& record) {
  for (StreamRecord& stream : record.streams) {
    if (!stream.problem || !ends_gpu(stream.problem->kind)) continue;
    Gpu& gpu = *find_gpu(run_, stream.plan.gpu);
    machine_.wedged = true;
    if (usable(stream.plan.gpu)) given_up_.push_back(stream.plan.gpu);
    // A GPU in exclusive mode, or with its memory full, refuses a second process. It is not lost.
    if (gpu.busy.value_or(false) && !stream.warmed_up &&
        stream.problem->kind == ProblemKind::lost) {
      stream.problem = {ProblemKind::unsupported,
                        "another process holds the GPU: " + stream.problem->message};
    } else if (!gpu.failure) {
      gpu.failure = stream.problem;
    }
  }
}

// Loads the links that ran below their ability in this case. Says whether one then got faster.
bool Session::wake_links(const CaseRecord& record) {
  Case wake{.label = "waking the link"};
  for (const StreamRecord& stream : record.streams) {
    const GpuIndex gpu = stream.plan.gpu;
    const auto link = record.slowest_link.find(gpu);
    if (stream.plan.spec.channel != 0 || stream.problem || link == record.slowest_link.end())
      continue;
    if (!diagnose::may_be_asleep(link->second)) continue;
    if (awake_rates_.contains(gpu) && link->second.rate >= awake_rates_[gpu]) continue;
    StreamSpec& spec = wake.streams.emplace_back(stream.plan).spec;
    spec.method = Method::wake;
    spec.direction = Direction::h2d;
    spec.size = std::min(spec.capacity, 4_MiB);
    spec.buffer_slots = 1;
    spec.verify = false;
  }
  wake.supervise = [&](const CaseRecord& so_far) {
    report_progress(wake.label, 0);
    const auto awake = [](const auto& link) { return !diagnose::may_be_asleep(link.second); };
    return machine_.scheduler->now() - *so_far.began >= diagnose::waking_time ||
           (so_far.latest_link.size() == wake.streams.size() &&
            std::ranges::all_of(so_far.latest_link, awake));
  };
  if (wake.streams.empty()) return false;
  bool faster = false;
  for (const auto& [gpu, link] : execute_once(wake).latest_link) {
    awake_rates_[gpu] = link.rate;
    faster |= link.rate > record.slowest_link.at(gpu).rate;
  }
  return faster;
}

void Session::report_progress(std::string_view activity, double of_case) {
  observer_.progress(activity, done_ + (1 - done_) * of_case / static_cast<double>(cases_left_));
}

}  // namespace pcie_bandwidth::runner
