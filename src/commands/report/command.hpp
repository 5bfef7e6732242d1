#pragma once

#include "commands/report/fleet_model.hpp"
#include "commands/spec.hpp"

namespace pcie_bandwidth::commands {

CommandSpec report_command();

}  // namespace pcie_bandwidth::commands

namespace pcie_bandwidth::formats {

void describe(Fields& field, Fleet& fleet);

class FleetDocument final : public Document {
 public:
  explicit FleetDocument(const Fleet& fleet) : fleet_(fleet) {}

  void fields(Fields& field) const override;
  view::Page page() const override;
  void rows(csv::Table& table) const override;
  void metrics(prometheus::Metrics& metrics) const override;
  std::vector<junit::Suite> suites() const override;
  std::vector<std::string> warnings() const override { return fleet_.notes; }

 private:
  const Fleet& fleet_;
};

}  // namespace pcie_bandwidth::formats
