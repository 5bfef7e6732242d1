#include "cli/program.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>
#include <random>
#include <utility>

#include "cli/exit_status.hpp"
#include "cli/options/options.hpp"
#include "cli/output_files.hpp"
#include "cli/saved_runs.hpp"
#include "cli/signals.hpp"
#include "cli/terminal.hpp"
#include "commands/table.hpp"
#include "commands/topology/run.hpp"
#include "formats/render.hpp"
#include "model/errors.hpp"
#include "model/version.hpp"
#include "runtimes/discovery.hpp"
#include "topology/topology.hpp"
#include "workloads/workloads.hpp"

namespace pcie_bandwidth::cli {
namespace {

using CommandLine = std::vector<std::string>;

// The results are out by then, so a driver that is slow to let go is not worth more patience.
constexpr Duration longest_release = std::chrono::seconds(5);

// The one place where errors become messages and statuses.
ExitStatus guarded(const std::function<ExitStatus()>& work) {
  try {
    return work();
  } catch (const BadRequest& error) {
    complain(error.what());
    return ExitStatus::bad_request;
  } catch (const std::bad_alloc&) {
    complain("out of memory");
  } catch (const std::exception& error) {
    complain(error.what());
  }
  return ExitStatus::cannot_proceed;
}

// The old format has no room for these, but nobody should miss them.
void complain_of_what_legacy_omits(const Document& document) {
  std::visit([](const auto& any) { std::ranges::for_each(any.notes, complain); }, document);
  const Run* run = std::get_if<Run>(&document);
  if (run == nullptr) return;
  for (const Finding& finding : run->findings) {
    if (finding.severity == Severity::info) continue;
    complain(fmt::format("{} {}: {}", name_of(finding.severity), name_of(finding.code),
                         finding.message));
  }
}

// Files come first, since standard output may block for ever. Says whether all was written.
bool publish(const Document& document, const Options& options, const OutputFiles& files) {
  const ExitStatus saved = guarded([&] {
    files.write(document);
    return ExitStatus::success;
  });
  const ExitStatus printed = guarded([&] {
    if (options.format == formats::Format::legacy) complain_of_what_legacy_omits(document);
    print(formats::render(document, options.format, style_of_standard_output()));
    return ExitStatus::success;
  });
  return saved == ExitStatus::success && printed == ExitStatus::success;
}

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

Host stamped(Host host, const CommandLine& command_line) {
  std::random_device random;
  host.time = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  // The letter keeps spreadsheets from reading it as a number.
  host.run_id = fmt::format("r{:08x}{:08x}", random(), random());
  host.program_version = program_version();
  host.command_line = command_line;
  return host;
}

ExitStatus read_saved_runs(const Options& options) {
  const OutputFiles files(options.outputs, host_name());
  if (options.request.command == Command::compare) {
    const Comparison comparison =
        compare_files(options.inputs.at(0), options.inputs.at(1), options.tolerance);
    if (!publish(comparison, options, files)) return ExitStatus::cannot_proceed;
    return is_regression(comparison) ? ExitStatus::failed : ExitStatus::success;
  }
  const SavedRuns saved = report_on(options.inputs);
  const bool written = !saved.document || publish(*saved.document, options, files);
  std::ranges::for_each(saved.errors, complain);
  if (!written) return ExitStatus::cannot_proceed;
  return saved.errors.empty() ? ExitStatus::success : ExitStatus::bad_request;
}

ExitStatus describe_export(const Options& options, const CommandLine& command_line) {
  auto exported = topology::read_export(options.hwloc_xml.value());
  const OutputFiles files(options.outputs, exported.host.name.value_or("unknown"));
  Request request = options.request;
  request.traits = commands::traits_of(request.command);
  const Run run =
      commands::describe_topology(request, {.command = request.command,
                                            .host = stamped(exported.host, command_line),
                                            .gpus = std::move(exported.gpus)});
  return publish(run, options, files) ? ExitStatus::success : ExitStatus::cannot_proceed;
}

Run run_watched(const Request& request, runner::Machine& machine, const OutputFiles& files) {
  ProgressLine line;
  bool complained = false;
  const auto checkpoint = [&](const Run& so_far) {
    try {
      files.write_interim(so_far);
    } catch (const CannotProceed& error) {
      // The disk may have room again by the end, and the soak is worth more than this file.
      line.erase();
      if (!std::exchange(complained, true)) complain(error.what());
    }
  };
  return commands::run_command(
      request, machine,
      {[&](auto activity, double done) { line.show(activity, done); }, checkpoint});
}

ExitStatus look_at_machine(const Options& options, const CommandLine& command_line,
                           runner::Machine& machine) {
  machine.numa = topology::open_numa();
  machine.host = stamped(topology::describe_host(*machine.numa), command_line);
  machine.bus = topology::open_bus(options.sysfs, machine.host.nodes);
  machine.discover = [api = options.request.api] { return runtimes::discover(api); };
  machine.streams_on = [numa = machine.numa](const RuntimeDevice& device) {
    return workloads::streams_on(device, numa);
  };
  const OutputFiles files(options.outputs, host_name());
  const Run run = run_watched(options.request, machine, files);
  const bool written = publish(run, options, files);
  const auto obstacle = obstacle_in(run);
  if (obstacle) complain(*obstacle);
  if (!written) return ExitStatus::cannot_proceed;
  if (has_failed(run)) return ExitStatus::failed;
  return obstacle ? ExitStatus::cannot_proceed : ExitStatus::success;
}

ExitStatus run_on_machine(const Options& options, const CommandLine& command_line) {
  const Request& request = options.request;
  runtimes::prepare_environment(request.command == Command::tune ||
                                request.command == Command::latency ||
                                std::ranges::count(request.engines, Engine::kernel) > 0);
  runner::Machine machine{.scheduler = runner::make_scheduler()};
  watch_signals([scheduler = machine.scheduler] { scheduler->interrupt(); });
  const ExitStatus status =
      guarded([&] { return look_at_machine(options, command_line, machine); });
  const auto signalled = interrupted_status();
  const ExitStatus released = guarded([&] {
    const bool clean = release(machine, std::min(request.timeout, longest_release));
    return clean ? ExitStatus::success : ExitStatus::failed;
  });
  // Destructors and exit handlers would call into a driver that may never return.
  if (signalled || released != ExitStatus::success)
    std::_Exit(signalled.value_or(static_cast<int>(status)));
  return status;
}

}  // namespace

int run_program(const CommandLine& command_line) {
  return static_cast<int>(guarded([&] {
    const auto parsed =
        parse_options(std::span(command_line).subspan(command_line.empty() ? 0 : 1));
    if (const auto* help = std::get_if<HelpText>(&parsed)) {
      print(help->text);
      return ExitStatus::success;
    }
    const auto& options = std::get<Options>(parsed);
    const Command command = options.request.command;
    if (command == Command::report || command == Command::compare) return read_saved_runs(options);
    if (options.hwloc_xml) return describe_export(options, command_line);
    return run_on_machine(options, command_line);
  }));
}

}  // namespace pcie_bandwidth::cli
