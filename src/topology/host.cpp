#include "topology/host.hpp"

#include <sys/utsname.h>

#include "model/text.hpp"
#include "topology/files.hpp"
#include "topology/sysfs_values.hpp"
#include "topology/topology.hpp"

namespace pcie_bandwidth::topology {
namespace {

std::optional<std::string> first_cpu_field(std::string_view key) {
  static const std::string first_cpu = read_text("/proc/cpuinfo", 4_KiB);
  return text_if_any(field_of(first_cpu, key).value_or(""));
}

}  // namespace

std::optional<bool> runs_in_virtual_machine() {
  const auto flags = first_cpu_field("flags");
  if (!flags) return std::nullopt;
  return flags->find("hypervisor") != std::string::npos;
}

Host describe_host(const Numa& numa, const Path& /*sysfs*/) {
  Host host{.cpu = first_cpu_field("model name"),
            .virtual_machine = runs_in_virtual_machine(),
            .nodes = numa.nodes()};
  if (utsname system{}; uname(&system) == 0) {
    host.name = text_if_any(system.nodename);
    host.kernel = text_if_any(system.release);
    host.wsl = lower_case(system.release).find("microsoft") != std::string::npos;
  }
  return host;
}

}  // namespace pcie_bandwidth::topology
