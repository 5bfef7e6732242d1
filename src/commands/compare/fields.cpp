#include "formats/run/fields.hpp"
#include "commands/compare/command.hpp"

namespace pcie_bandwidth::formats {

void describe(Fields& field, ComparedRun& run) {
  field("file", run.file);
  field("host", run.host);
  field("time", run.time);
  field("command", run.command);
  field("complete", run.complete);
}

void describe(Fields& field, ComparedCase& compared) {
  field("name", compared.name);
  field("outcome", compared.outcome);
  field.derived("old_gb_s", figure_as<Rate>(compared.before));
  field.derived("new_gb_s", figure_as<Rate>(compared.after));
  field.derived("old_ns", figure_as<Duration>(compared.before));
  field.derived("new_ns", figure_as<Duration>(compared.after));
  field.signed_ratio("change", compared.change);
  field("margin", compared.margin);
  field("reason", compared.reason);
}

void describe(Fields& field, Change& change) {
  field("what", change.what);
  field("old", change.before);
  field("new", change.after);
}

void describe(Fields& field, ComparedGpu& gpu) {
  field("index", gpu.index);
  field("name", gpu.name);
  field("pci", gpu.pci);
  field("presence", gpu.presence);
  field("cases", gpu.cases);
  field("changes", gpu.changes);
}

void describe(Fields& field, Comparison& comparison) {
  field.constant("schema_version", schema_version);
  field.constant("command", Command::compare);
  field.derived("regression", is_regression(comparison));
  field("tolerance", comparison.tolerance);
  field.added("findings", comparison.findings);
  field("notes", comparison.notes);
  field("old", comparison.before);
  field("new", comparison.after);
  field("changes", comparison.changes);
  field("gpus", comparison.gpus);
}

void ComparisonDocument::fields(Fields& field) const { describe_constant(field, comparison_); }

}  // namespace pcie_bandwidth::formats
