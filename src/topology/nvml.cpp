#include "topology/nvml.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <array>

#include "topology/files.hpp"

namespace pcie_bandwidth::topology {
namespace {

constexpr int success = 0;
constexpr int insufficient_size = 7;

struct Process {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};

struct ConfidentialState {
  unsigned environment;
  unsigned enabled;
  unsigned developer_tools;
};

template <typename... Arguments>
std::optional<int> call_in(void* library, const char* function, Arguments... arguments) {
  void* const symbol = library == nullptr ? nullptr : dlsym(library, function);
  if (symbol == nullptr) return std::nullopt;
  return reinterpret_cast<int (*)(Arguments...)>(symbol)(arguments...);
}

}  // namespace

void Nvml::start() const {
  std::call_once(started_, [this] {
    // The library starts threads of its own, so its code must stay mapped.
    void* const library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (call_in(library, "nvmlInit_v2") != success) return;
    library_.reset(library, [](void* started) { call_in(started, "nvmlShutdown"); });
  });
}

template <typename... Arguments>
std::optional<int> Nvml::call(const char* function, Arguments... arguments) const {
  start();
  return call_in(library_.get(), function, arguments...);
}

template <typename... Arguments>
std::optional<int> Nvml::ask(const PciAddress& gpu, const char* function,
                             Arguments... arguments) const {
  void* device = nullptr;
  if (call("nvmlDeviceGetHandleByPciBusId_v2", to_string(gpu).c_str(), &device) != success) {
    return std::nullopt;
  }
  return call(function, device, arguments...);
}

std::optional<unsigned> Nvml::number(const PciAddress& gpu, const char* function) const {
  unsigned value = 0;
  if (ask(gpu, function, &value) != success) return std::nullopt;
  return value;
}

std::optional<int> Nvml::positive(const PciAddress& gpu, const char* function) const {
  const auto value = static_cast<int>(number(gpu, function).value_or(0));
  return value > 0 ? std::optional(value) : std::nullopt;
}

std::optional<std::string> Nvml::text(const PciAddress& gpu, const char* function) const {
  constexpr unsigned longest = 96;
  std::array<char, longest + 1> buffer{};
  if (ask(gpu, function, buffer.data(), longest) != success) return std::nullopt;
  return text_if_any(buffer.data());
}

LinkMode Nvml::mode(const PciAddress& gpu) const {
  return {positive(gpu, "nvmlDeviceGetCurrPcieLinkGeneration"),
          positive(gpu, "nvmlDeviceGetCurrPcieLinkWidth")};
}

LinkMode Nvml::card_limit(const PciAddress& gpu) const {
  return {positive(gpu, "nvmlDeviceGetGpuMaxPcieLinkGeneration"),
          positive(gpu, "nvmlDeviceGetMaxPcieLinkWidth")};
}

std::optional<int> Nvml::best_generation_in_slot(const PciAddress& gpu) const {
  return positive(gpu, "nvmlDeviceGetMaxPcieLinkGeneration");
}

std::optional<std::uint64_t> Nvml::replays(const PciAddress& gpu) const {
  return number(gpu, "nvmlDeviceGetPcieReplayCounter");
}

std::optional<std::string> Nvml::uuid(const PciAddress& gpu) const {
  return text(gpu, "nvmlDeviceGetUUID");
}

std::optional<std::string> Nvml::serial(const PciAddress& gpu) const {
  return text(gpu, "nvmlDeviceGetSerial");
}

std::optional<bool> Nvml::busy(const PciAddress& gpu) const {
  // Roomier than `count` says, in case a driver has a longer structure.
  std::array<Process, 4> processes{};
  unsigned count = 1;
  const auto status = ask(gpu, "nvmlDeviceGetComputeRunningProcesses_v3", &count, processes.data());
  if (status == insufficient_size) return true;  // of two processes, one is not ours
  if (status != success) return std::nullopt;
  return count > 0 && processes.front().pid != static_cast<unsigned>(getpid());
}

bool Nvml::uses_c2c(const PciAddress& gpu) const {
  return positive(gpu, "nvmlDeviceGetC2cModeInfoV").has_value();
}

bool Nvml::uses_mig(const PciAddress& gpu) const {
  unsigned current = 0;
  unsigned pending = 0;
  return ask(gpu, "nvmlDeviceGetMigMode", &current, &pending) == success && current != 0;
}

bool Nvml::encrypts_transfers() const {
  ConfidentialState state{};
  return call("nvmlSystemGetConfComputeState", &state) == success && state.enabled != 0;
}

}  // namespace pcie_bandwidth::topology
