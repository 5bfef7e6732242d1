#include "commands/compare/command.hpp"
#include <fmt/core.h>
#include <algorithm>
#include "commands/compare/compare.hpp"
#include "commands/saved_run.hpp"
#include "model/errors.hpp"
#include "options/quantities.hpp"

namespace pcie_bandwidth::commands {
namespace {

void require_two_runs(std::size_t count) {
  if (count == 2) return;
  throw BadRequest(fmt::format("compare needs two saved runs, OLD and NEW, but got {}", count));
}

options::OptionSpec tolerance_option() {
  return {{"--tolerance"},
          options::ValueKind::single,
          "PERCENT",
          "The change in a rate that still counts as the same.",
          "5%",
          {},
          [](options::Options& to, std::string_view text) {
            to.request.own.edit<Tolerance>().fraction = options::parse_percentage(text);
          }};
}

Comparison compare_files(const std::string& before, const std::string& after, double tolerance) {
  const Run old_run = read_run(before);
  Comparison comparison = compare(old_run, read_run(after), tolerance);
  comparison.before.file = before;
  comparison.after.file = after;
  const bool has_cases =
      std::ranges::any_of(comparison.gpus, [](const auto& gpu) { return !gpu.cases.empty(); });
  // A machine whose only GPU has gone leaves nothing to match, and that is the worst regression.
  const bool repeated = comparison.before.command == comparison.after.command;
  if (!has_cases && !(repeated && is_regression(comparison))) {
    throw BadRequest(fmt::format(
        "{} and {} have no case in common; compare runs of the same command, GPUs and options",
        before, after));
  }
  return comparison;
}

ExitStatus execute_compare(Context& context) {
  context.open_files(std::nullopt);
  const options::Options& given = context.options();
  const Comparison comparison = compare_files(given.operands.at(0), given.operands.at(1),
                                              given.request.own.get<Tolerance>().fraction);
  context.publish(formats::ComparisonDocument(comparison));
  return is_regression(comparison) ? ExitStatus::failed : ExitStatus::success;
}

void comparison_fields(formats::Fields& field) {
  Comparison comparison;
  describe(field, comparison);
}

}  // namespace

CommandSpec compare_command() {
  return {
      .command = Command::compare,
      .question = "Did my change help or hurt?",
      .details =
          "Calls each case of two saved runs better, same, worse or inconclusive. Exits 1 "
          "if one is worse or a GPU has gone.",
      .example = "before.json after.json --tolerance 3%",
      .operands = "OLD NEW",
      .check_operands = require_two_runs,
      .own_options = {tolerance_option()},
      .execute = execute_compare,
      .document_fields = comparison_fields,
  };
}

}  // namespace pcie_bandwidth::commands
