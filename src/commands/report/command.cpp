#include "commands/report/command.hpp"
#include "commands/report/fleet.hpp"
#include "commands/report/input_files.hpp"
#include "commands/run_document.hpp"
#include "commands/saved_run.hpp"
#include "model/errors.hpp"

namespace pcie_bandwidth::commands {
namespace {

void require_an_input(std::size_t count) {
  if (count == 0) throw BadRequest("report needs at least one saved run, or a folder of them");
}

// One run is shown as it was live, and several as a fleet.
ExitStatus execute_report(Context& context) {
  context.open_files(std::nullopt);
  std::vector<std::string> errors;
  std::vector<RunDigest> digests;
  Run latest;
  for (const auto& file : files_in(context.options().operands, errors)) {
    try {
      latest = read_run(file);
      digests.push_back(digest_of(latest, file));
    } catch (const BadRequest& error) {
      errors.emplace_back(error.what());
    }
  }
  if (digests.size() == 1) {
    context.publish(RunDocument(latest));
  } else if (!digests.empty()) {
    context.publish(formats::FleetDocument(fleet_of(std::move(digests))));
  }
  for (const std::string& error : errors) context.complain(error);
  return errors.empty() ? ExitStatus::success : ExitStatus::bad_request;
}

void fleet_fields(formats::Fields& field) {
  Fleet fleet;
  describe(field, fleet);
}

}  // namespace

CommandSpec report_command() {
  return {
      .command = Command::report,
      .question = "What do saved runs say? Which machine stands out?",
      .details =
          "Shows a saved run in any format, or many runs as a fleet with its outliers "
          "first. Takes JSON files and folders of them.",
      .example = "results/ -o fleet.html",
      .operands = "FILE...",
      .check_operands = require_an_input,
      .execute = execute_report,
      .document_fields = fleet_fields,
  };
}

}  // namespace pcie_bandwidth::commands
