#pragma once

#include "formats/json/run_fields.hpp"
#include "model/comparison.hpp"
#include "model/fleet.hpp"

// Fleets and comparisons are written, and never read.
namespace pcie_bandwidth::formats::json {

struct HostFinding {
  const std::string& host;
  const Finding& finding;
};

void describe(auto& field, const HostFinding& found) {
  field("host", found.host);
  field.flattened(found.finding);
}

void describe(auto& field, const FleetRate& rate) {
  field("gb_s", rate.rate);
  field("small_size_bytes", rate.small_size);
  field("copying", rate.copying);
  field("remote", rate.remote);
  field("trusted", rate.trusted);
  field("deviation", rate.deviation);
  field("outlier", rate.outlier);
}

void describe(auto& field, const FleetGpu& gpu) {
  field("index", gpu.index);
  field("model", gpu.model);
  field("kind", gpu.kind);
  field("pci", gpu.pci);
  field("uuid", gpu.uuid);
  field("slot", gpu.slot);
  field("link", gpu.link);
  field("link_under_load", gpu.link_under_load);
  field("busy", gpu.busy);
  field("h2d", gpu.h2d);
  field("d2h", gpu.d2h);
  field("latency_ns", gpu.latency);
  field("verdict", gpu.verdict);
}

void describe(auto& field, const FleetRow& row) {
  field("model", row.model);
  field("count", row.count);
  field("link", row.link);
  field("h2d_gb_s", row.h2d);
  field("d2h_gb_s", row.d2h);
  field("latency_ns", row.latency);
}

void describe(auto& field, const FleetHost& host) {
  field("name", host.name);
  field("verdict", host.verdict);
  field("outlier", host.outlier);
  field("complete", host.complete);
  field("time", host.time);
  field("files", host.files);
  field("commands", host.commands);
  field("cpu", host.cpu);
  field("kernel", host.kernel);
  field("driver", host.driver);
  field("gpu_count", host.gpu_count);
  field("models", host.rows);
  field("gpus", host.gpus);
}

void describe(auto& field, const FleetGroup& group) {
  field("model", group.model);
  field("direction", group.direction);
  field("copying", group.copying);
  field("small_size_bytes", group.small_size);
  field("remote", group.remote);
  field.derived("count", group.rates.size());
  field.derived("lowest_gb_s", group.rates.front());
  field("median_gb_s", group.median);
  field.derived("highest_gb_s", group.rates.back());
  field("threshold_gb_s", group.threshold);
}

void describe(auto& field, const ModelTuning& best) {
  field("model", best.model);
  field("host", best.host);
  field("gpus_tuned", best.gpus_tuned);
  field.flattened(best.tuning);
}

void describe(auto& field, const Fleet& fleet) {
  std::vector<HostFinding> findings;
  for (const Severity severity : {Severity::fail, Severity::warn, Severity::info}) {
    for (const FleetHost& host : fleet.hosts) {
      for (const Finding& finding : host.findings) {
        if (finding.severity == severity) findings.push_back({host.name, finding});
      }
    }
  }
  field.derived("schema_version", schema_version);
  field.derived("command", Command::report);
  field("verdict", fleet.verdict);
  field.derived("findings", findings);
  field("notes", fleet.notes);
  field("groups", fleet.groups);
  field("tunings", fleet.tunings);
  field("hosts", fleet.hosts);
}

void describe(auto& field, const ComparedRun& run) {
  field("file", run.file);
  field("host", run.host);
  field("time", run.time);
  field("command", run.command);
  field("complete", run.complete);
}

void describe(auto& field, const ComparedCase& compared) {
  field("name", compared.name);
  field("outcome", compared.outcome);
  field("old_gb_s", figure_as<Rate>(compared.before));
  field("new_gb_s", figure_as<Rate>(compared.after));
  field("old_ns", figure_as<Duration>(compared.before));
  field("new_ns", figure_as<Duration>(compared.after));
  field("change", compared.change);
  field("margin", compared.margin);
  field("reason", compared.reason);
}

void describe(auto& field, const Change& change) {
  field("what", change.what);
  field("old", change.before);
  field("new", change.after);
}

void describe(auto& field, const ComparedGpu& gpu) {
  field("index", gpu.index);
  field("name", gpu.name);
  field("pci", gpu.pci);
  field("presence", gpu.presence);
  field("cases", gpu.cases);
  field("changes", gpu.changes);
}

void describe(auto& field, const Comparison& comparison) {
  field.derived("schema_version", schema_version);
  field.derived("command", Command::compare);
  field.derived("regression", is_regression(comparison));
  field("tolerance", comparison.tolerance);
  field("notes", comparison.notes);
  field("old", comparison.before);
  field("new", comparison.after);
  field("changes", comparison.changes);
  field("gpus", comparison.gpus);
}

}  // namespace pcie_bandwidth::formats::json
