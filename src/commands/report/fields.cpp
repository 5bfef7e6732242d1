#include "formats/run/fields.hpp"
#include "commands/report/command.hpp"
#include "commands/tune/command.hpp"

namespace pcie_bandwidth::formats {

struct FleetFinding {
  std::string host;
  Finding finding;
  std::optional<std::chrono::sys_seconds> time;
};

void describe(Fields& field, FleetFinding& found) {
  field("host", found.host);
  field.flattened(found.finding);
  field.added("time", found.time);
}

void describe(Fields& field, stats::Interval& interval) {
  field("low_gb_s", interval.low);
  field("high_gb_s", interval.high);
}

void describe(Fields& field, FleetRate& rate) {
  field("gb_s", rate.rate);
  field("small_size_bytes", rate.small_size);
  field("copying", rate.copying);
  field("remote", rate.remote);
  field("trusted", rate.trusted);
  field.signed_ratio("deviation", rate.deviation);
  field("outlier", rate.outlier);
  field.added("interval", rate.interval);
}

void describe(Fields& field, FleetFigure& figure) {
  field("name", figure.name);
  field("gpus", figure.gpus);
  field("gb_s", figure.rate);
  field("interval", figure.interval);
  field.signed_ratio("deviation", figure.deviation);
  field("outlier", figure.outlier);
}

void describe(Fields& field, Difference& difference) {
  field("what", difference.what);
  field("value", difference.value);
  field("usual", difference.usual);
}

void describe(Fields& field, commands::Unreadable& input) {
  field("file", input.source);
  field("cause", input.cause);
}

void describe(Fields& field, FleetGpu& gpu) {
  field("index", gpu.index);
  field("model", gpu.model);
  field("kind", gpu.kind);
  field("pci", gpu.pci);
  field("uuid", gpu.uuid);
  field("slot", gpu.slot);
  field.added("serial", gpu.serial);
  field.added("vbios", gpu.vbios);
  field.added("part_number", gpu.part_number);
  field("link", gpu.link);
  field("link_under_load", gpu.link_under_load);
  field("busy", gpu.busy);
  field("h2d", gpu.h2d);
  field("d2h", gpu.d2h);
  field("latency_ns", gpu.latency);
  field("verdict", gpu.verdict);
}

void describe(Fields& field, FleetRow& row) {
  field("model", row.model);
  field("count", row.count);
  field("link", row.link);
  field("h2d_gb_s", row.h2d);
  field("d2h_gb_s", row.d2h);
  field("latency_ns", row.latency);
}

void describe(Fields& field, FleetHost& host) {
  field("name", host.name);
  field("verdict", host.verdict);
  field("outlier", host.outlier);
  field("complete", host.complete);
  field("time", host.time);
  field.added("measured", host.measured);
  field.added("ungraded_because", host.ungraded_because);
  field("files", host.files);
  field("commands", host.commands);
  field("cpu", host.cpu);
  field("kernel", host.kernel);
  field("driver", host.driver);
  field.added("model", host.model);
  field.added("board", host.board);
  field.added("bios", host.bios);
  field.added("differences", host.differences);
  field("gpu_count", host.gpu_count);
  field("models", host.rows);
  field("gpus", host.gpus);
  field.added("figures", host.figures);
}

void describe_distribution(Fields& field, auto& group) {
  field.derived("count", group.rates.size());
  field.derived("lowest_gb_s", group.rates.empty() ? Rate{} : group.rates.front());
  field("median_gb_s", group.median);
  field.derived("highest_gb_s", group.rates.empty() ? Rate{} : group.rates.back());
  field("threshold_gb_s", group.threshold);
}

void describe(Fields& field, FigureGroup& group) {
  field("name", group.name);
  field("model", group.model);
  field("gpu_count", group.gpu_count);
  describe_distribution(field, group);
}

void describe(Fields& field, FleetGroup& group) {
  field("model", group.model);
  field("direction", group.direction);
  field("copying", group.copying);
  field("small_size_bytes", group.small_size);
  field("remote", group.remote);
  field.added("by_cuda", group.by_cuda);
  describe_distribution(field, group);
}

void describe(Fields& field, ModelTuning& best) {
  field("model", best.model);
  field("host", best.host);
  field("gpus_tuned", best.gpus_tuned);
  field.flattened(best.tuning);
}

void describe(Fields& field, Fleet& fleet) {
  std::vector<FleetFinding> findings;
  for (const Severity severity : {Severity::fail, Severity::warn, Severity::info}) {
    for (const Finding& finding : fleet.findings) {
      if (finding.severity == severity) findings.push_back({"", finding});
    }
    for (const FleetHost& host : fleet.hosts) {
      for (const HostFinding& found : host.findings) {
        const Finding& finding = found;
        if (finding.severity == severity) findings.push_back({host.name, finding, found.time});
      }
    }
  }
  field.constant("schema_version", schema_version);
  field.constant("command", Command::report);
  field("verdict", fleet.verdict);
  field.added("strict", fleet.strict);
  field.added("reference", fleet.reference);
  field.derived("findings", std::move(findings));
  field("notes", fleet.notes);
  field.added("unreadable", fleet.unreadable);
  field("groups", fleet.groups);
  field.added("figure_groups", fleet.figure_groups);
  field("tunings", fleet.tunings);
  field("hosts", fleet.hosts);
}

void FleetDocument::fields(Fields& field) const { describe_constant(field, fleet_); }

}  // namespace pcie_bandwidth::formats
