#pragma once

#include "runner/answer.hpp"
#include "runner/gpu_binding.hpp"
#include "runner/run_machine.hpp"
#include "runner/runner.hpp"

namespace pcie_bandwidth::runner {

// Which of two readings of the same case becomes its result.
// Always taking the faster would turn noise into speed, so it has to be clearly faster.
enum class Keep {
  latest,
  faster,         // by more than runs differ, which gives an alarm the benefit of the doubt
  surely_faster,  // also by more than the scatter of the samples, or a VM's wander, explains
};

// What a measuring command works with: its GPUs, a way to run cases, and the run to fill.
class Session {
 public:
  // `cards` are the chosen ones, in the order of `bindings` and of the run's GPUs.
  Session(const Request& request, Machine& machine, const Observer& observer, Run& run,
          std::vector<RuntimeDevice> cards, std::vector<GpuBinding> bindings);

  const Request& request() const { return request_; }
  const Machine& machine() const { return machine_; }
  const Observer& observer() const { return observer_; }
  Run& run() { return run_; }
  const RuntimeDevice& card(GpuIndex gpu) const;
  unsigned iterations() const { return request_.iterations.value_or(10); }

  // Without the GPUs that were skipped or given up.
  std::vector<GpuBinding> bindings() const;
  bool usable(GpuIndex gpu) const;

  // Pinned copies by the driver, as the request wants them pinned and verified.
  TransferConfig copying(Flow flow, Bytes size, Bytes capacity, unsigned buffer_slots = 1) const;

  // The next `cases` cases make up the rest of the progress line.
  void expect_cases(std::size_t cases) { cases_left_ = cases; }

  // Runs the case, and again if a GPU dropped out of it or a link had not woken. Throws
  // Interrupted once the run is interrupted; the case that was cut short is still returned.
  CaseRecord execute(const Case& plan);
  // Runs it just once.
  CaseRecord execute_once(Case plan);
  // Executes it and records its results and total. Throws Interrupted for one cut short.
  std::vector<Result> measure(const Case& plan, Keep keep = Keep::latest);

  // Brings the run's links up to date, which a running case does not do by itself.
  void refresh_links();

 private:
  void give_up_failed(CaseRecord& record);
  bool wake_links(const CaseRecord& record);
  void report_progress(std::string_view activity, double of_case);

  const Request& request_;
  Machine& machine_;
  const Observer& observer_;
  Run& run_;
  std::vector<RuntimeDevice> cards_;
  std::vector<GpuBinding> bindings_;
  Runner runner_;
  std::vector<GpuIndex> given_up_;
  std::map<GpuIndex, std::optional<Rate>> awake_rates_;
  std::size_t cases_left_ = 1;
  double done_ = 0;
};

}  // namespace pcie_bandwidth::runner
