#pragma once

#include "model/names.hpp"

namespace pcie_bandwidth {

enum class Command {
  measure,
  topology,
  check,
  matrix,
  contention,
  soak,
  latency,
  tune,
  report,
  compare,
};
constexpr auto names_of(Command) {
  return name_list("measure", "topology", "check", "matrix", "contention", "soak", "latency",
                   "tune", "report", "compare");
}

constexpr bool gives_verdict(Command command) {
  return command == Command::check || command == Command::soak;
}

}  // namespace pcie_bandwidth
