#include "commands/spec.hpp"
#include "commands/run_document.hpp"
#include "commands/table.hpp"

namespace pcie_bandwidth::commands {

ExitStatus run_and_publish(Context& context) {
  const Request& request = context.options().request;
  const runner::Observer observer{
      .progress = [&](auto activity, double done) { context.show_progress(activity, done); },
      .checkpoint = [&](const Run& so_far) { context.save(RunDocument(so_far)); }};
  const Run run = run_command(request, context.open_machine(), observer);
  context.publish(RunDocument(run));
  const auto obstacle = obstacle_in(run);
  if (obstacle) context.complain(*obstacle);
  if (spec_of(request.command).failed(run)) return ExitStatus::failed;
  return obstacle ? ExitStatus::cannot_proceed : ExitStatus::success;
}

}  // namespace pcie_bandwidth::commands
