#include "commands/spec.hpp"
#include <algorithm>
#include <cctype>
#include "commands/redaction.hpp"
#include "commands/run_document.hpp"
#include "commands/table.hpp"

namespace pcie_bandwidth::commands {
namespace {

bool blames_a_gpu(const Run& run) {
  return std::ranges::any_of(run.findings, [](const Finding& finding) {
    return finding.severity == Severity::fail && !finding.gpus.empty();
  });
}

bool has_a_figure(const Run& run) {
  return std::ranges::any_of(run.results, [](const auto& one) { return one.rate.has_value(); }) ||
         std::ranges::any_of(run.latencies, [](const auto& one) { return one.median.has_value(); });
}

// After the diagnosis, so that --allow cannot turn it into a pass.
void add_obstacle(Run& run, std::string reason) {
  reason[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(reason[0])));
  if (!reason.ends_with('.')) reason += '.';
  const auto after_failures = std::ranges::find_if(
      run.findings, [](const Finding& finding) { return finding.severity != Severity::fail; });
  run.findings.insert(after_failures, {.code = FindingCode::not_measured,
                                       .severity = Severity::fail,
                                       .message = std::move(reason),
                                       .action = "Remove that cause and run again."});
  run.verdict = Verdict::fail;
}

}  // namespace

ExitStatus run_and_publish(Context& context) {
  const Request& request = context.options().request;
  const runner::Observer observer{
      .progress = [&](auto activity, double done) { context.show_progress(activity, done); },
      .gpus = [&](auto gpus) { context.show_gpus(std::move(gpus)); },
      .checkpoint = [&](const Run& so_far) { context.save(RunDocument(so_far)); }};
  auto [run, obstacle] = context.run_isolated(observer);
  // A run that could not go on fails only for a fault in a GPU that it had begun to measure.
  const bool failed = spec_of(request.command).failed(run) && (!obstacle || blames_a_gpu(run));
  if (obstacle) {
    add_obstacle(run, *obstacle);
  } else {
    obstacle = obstacle_in(run);
    if (obstacle && (gives_verdict(run) || !has_a_figure(run))) add_obstacle(run, *obstacle);
  }
  context.publish(RunDocument(run));
  if (obstacle) {
    context.complain(context.options().redact ? without_identity(*obstacle, run) : *obstacle);
  }
  if (failed) return ExitStatus::failed;
  return obstacle ? ExitStatus::cannot_proceed : ExitStatus::success;
}

}  // namespace pcie_bandwidth::commands
