#include "commands/table.hpp"

#include "commands/check/run.hpp"
#include "commands/contention/run.hpp"
#include "commands/latency/run.hpp"
#include "commands/matrix/run.hpp"
#include "commands/measure/run.hpp"
#include "commands/soak/run.hpp"
#include "commands/topology/run.hpp"
#include "commands/tune/run.hpp"

namespace pcie_bandwidth::commands {

CommandTraits traits_of(Command command) {
  using enum Command;
  if (command == topology) return {.default_gpus = DefaultGpus::every_device};
  if (command == measure || command == latency || command == tune)
    return {.default_gpus = DefaultGpus::first, .runs_on_cpu = true};
  return {.gives_verdict = command == check || command == soak,
          .cores_are_candidates = command == matrix};
}

Run run_command(Request request, runner::Machine& machine, const runner::Observer& observer) {
  static const std::map<Command, runner::Measure> commands{
      {Command::check, run_check},     {Command::contention, run_contention},
      {Command::latency, run_latency}, {Command::matrix, run_matrix},
      {Command::measure, run_measure}, {Command::soak, run_soak},
      {Command::tune, run_tune}};
  request.traits = traits_of(request.command);
  if (request.command == Command::topology)
    return describe_topology(request, runner::survey_machine(request, machine));
  return runner::measure_machine(request, machine, observer, commands.at(request.command));
}

}  // namespace pcie_bandwidth::commands
