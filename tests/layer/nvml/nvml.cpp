// A stand-in for NVIDIA's management library. FAKE_MACHINE_NVML names a folder with a subfolder
// for each card and a file for each answer. Without that folder there is no driver.

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <set>
#include <string>

namespace {

using Card = const std::filesystem::path*;

enum Status {
  success = 0,
  invalid_argument = 2,
  not_supported = 3,
  not_found = 6,
  insufficient_size = 7,
  driver_not_loaded = 9,
};

struct Process {
  unsigned id = 0;
  unsigned long long memory = 0;
  unsigned gpu_instance = ~0U;
  unsigned compute_instance = ~0U;
};

struct ConfidentialState {
  unsigned environment;
  unsigned feature;
  unsigned development_mode;
};

std::filesystem::path root() { return std::getenv("FAKE_MACHINE_NVML"); }

template <typename Value>
Status read(const std::filesystem::path& file, Value* value) {
  Value answer{};
  if (!(std::ifstream(file) >> answer)) return not_supported;
  *value = answer;
  return success;
}

Status read_text(const std::filesystem::path& file, char* text, unsigned room) {
  std::string answer;
  if (!std::getline(std::ifstream(file), answer)) return not_supported;
  if (answer.size() >= room) return insufficient_size;
  answer.copy(text, answer.size());
  text[answer.size()] = '\0';
  return success;
}

}  // namespace

#define NUMBER(Query) \
  Status nvmlDeviceGet##Query(Card card, unsigned* value) { return read(*card / #Query, value); }
#define TEXT(Query)                                                   \
  Status nvmlDeviceGet##Query(Card card, char* text, unsigned room) { \
    return read_text(*card / #Query, text, room);                     \
  }

extern "C" {

Status nvmlInit_v2() { return std::filesystem::exists(root()) ? success : driver_not_loaded; }
Status nvmlShutdown() { return success; }

Status nvmlDeviceGetHandleByPciBusId_v2(const char* address, Card* card) {
  static std::mutex mutex;
  static auto* const cards = new std::set<std::filesystem::path>;
  unsigned domain = 0;
  std::array<char, 16> rest{};
  if (std::sscanf(address, "%x:%15s", &domain, rest.data()) != 2) return invalid_argument;
  std::array<char, 32> name{};
  std::snprintf(name.data(), name.size(), "%04x:%s", domain, rest.data());
  if (!std::filesystem::exists(root() / name.data())) return not_found;
  const std::scoped_lock lock(mutex);
  *card = &*cards->insert(root() / name.data()).first;
  return success;
}

NUMBER(CurrPcieLinkGeneration)
NUMBER(CurrPcieLinkWidth)
NUMBER(MaxPcieLinkGeneration)
NUMBER(MaxPcieLinkWidth)
NUMBER(GpuMaxPcieLinkGeneration)
NUMBER(PcieReplayCounter)
NUMBER(C2cModeInfoV)
TEXT(Serial)
TEXT(UUID)

Status nvmlDeviceGetMigMode(Card card, unsigned* current, unsigned* pending) {
  read(*card / "MigMode", pending);
  return read(*card / "MigMode", current);
}

Status nvmlDeviceGetComputeRunningProcesses_v3(Card card, unsigned* count, Process* processes) {
  Process process;
  const unsigned room = *count;
  *count = read(*card / "ComputeRunningProcess", &process.id) == success ? 1 : 0;
  if (*count > room) return insufficient_size;
  if (*count > 0) *processes = process;
  return success;
}

Status nvmlSystemGetConfComputeState(ConfidentialState* state) {
  *state = {};
  for (const auto& card : std::filesystem::directory_iterator(root())) {
    read(card.path() / "ConfComputeFeature", &state->feature);
  }
  return success;
}
}
