#include "runtimes/cuda/driver.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <filesystem>

namespace pcie_bandwidth::cuda {
namespace {

// The first with cuDeviceGetUuid. Our PTX needs 9.0.
constexpr Version oldest_version{9020};

struct Library {
  void* handle = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  std::string why_not = handle == nullptr ? dlerror() : "";

  // WSL's folder is not on the path of every distribution.
  Library() {
    if (handle == nullptr) handle = dlopen("/usr/lib/wsl/lib/libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  }
};

const Library& loaded_library() {
  static const auto* const library = new Library;
  return *library;
}

struct Meaning {
  ProblemKind kind = ProblemKind::unsupported;
  std::string_view cause;
};

// An error that we do not know is no evidence against the card.
Meaning meaning_of(Status status) {
  using enum ProblemKind;
  switch (status) {
    case Status::out_of_memory:
      return {out_of_memory};
    case Status::no_device:
    case Status::invalid_device:
    case Status::unknown:
      return {lost};
    case Status::ecc_uncorrectable:
      return {lost, "the card's memory has an error that ECC could not correct"};
    case Status::nvlink_uncorrectable:
    case Status::contained:
      return {lost, "a transfer over NVLink failed"};
    // Our kernels cause none of these on a sound card.
    case Status::illegal_address:
    case Status::hardware_stack_error:
    case Status::illegal_instruction:
    case Status::misaligned_address:
    case Status::invalid_address_space:
    case Status::invalid_pc:
    case Status::launch_failed:
      return {lost, "the GPU faulted in this or an earlier command"};
    case Status::launch_timeout:
      return {unsupported, "the display's watchdog stopped a kernel, which ends the context"};
    case Status::mps_client_terminated:
      return {unsupported, "the MPS server ended this program's context"};
    case Status::device_unavailable:
      return {unsupported,
              "the card's compute mode keeps this program out; see nvidia-smi -q -d COMPUTE"};
    case Status::jit_compiler_not_found:
      return {unsupported, "the driver's libnvidia-ptxjitcompiler is missing"};
    case Status::jit_compilation_disabled:
      return {unsupported, "CUDA_DISABLE_PTX_JIT or CUDA_DISABLE_JIT is set"};
    case Status::peer_access_unsupported:
      return {unsupported, "the driver has no direct path between these GPUs"};
    case Status::too_many_peers:
      return {unsupported, "the GPU has direct access to as many others as it can"};
    case Status::system_not_ready:
      return {unsupported,
              "a machine with NVSwitches needs Fabric Manager; start nvidia-fabricmanager"};
    case Status::system_driver_mismatch:
      return {unsupported,
              "libcuda.so.1 and the kernel module differ in version, as after an update without a "
              "reboot"};
    case Status::stub_library:
      return {unsupported, "this libcuda.so.1 is the toolkit's stub, and not the driver's library"};
    default:
      return {};
  }
}

std::string name_of(Status status) {
  const Entry<Status, const char**> get_name(loaded_library().handle, "cuGetErrorName",
                                             Need::optional);
  const char* name = nullptr;
  if (get_name && get_name.attempt(status, &name) == Status::success) return name;
  return fmt::format("error {}", static_cast<int>(status));
}

}  // namespace

DeviceError error_of(std::string_view call, Status status) {
  const auto [kind, cause] = meaning_of(status);
  const std::string failure = fmt::format("{} failed with {}", call, name_of(status));
  return {kind, cause.empty() ? failure : fmt::format("{} ({})", failure, cause)};
}

void* find_symbol(void* library, const char* name, Need need) {
  void* symbol = dlsym(library, name);
  if (symbol == nullptr && need == Need::required) {
    throw DeviceError(ProblemKind::unsupported,
                      fmt::format("libcuda.so.1 lacks {}; install NVIDIA's driver again", name));
  }
  return symbol;
}

std::string to_string(Version version) {
  const int number = static_cast<int>(version);
  return fmt::format("CUDA {}.{}", number / 1000, number % 1000 / 10);
}

Version usable_version(void* library) {
  Version version{};
  Entry<Version*>(library, "cuDriverGetVersion")(&version);
  if (version < oldest_version) {
    throw DeviceError(ProblemKind::unsupported,
                      fmt::format("NVIDIA's driver has only {}; update it to one with {} or later",
                                  to_string(version), to_string(oldest_version)));
  }
  return version;
}

bool is_installed() {
  void* library = loaded_library().handle;
  if (library == nullptr) return false;
  // The toolkit has a library of the same name, only for linking.
  const Entry<Version*> get_version(library, "cuDriverGetVersion", Need::optional);
  Version version{};
  return !get_version || get_version.attempt(&version) != Status::stub_library;
}

const Driver& driver() {
  static const Driver functions = [] {
    const Library& library = loaded_library();
    if (library.handle == nullptr) {
      throw DeviceError(
          ProblemKind::unsupported,
          fmt::format("its library, which comes with NVIDIA's driver, did not load ({})",
                      library.why_not));
    }
    return Driver{library.handle};
  }();
  return functions;
}

std::optional<std::string> driver_release() {
  const link_map* map = nullptr;
  if (dlinfo(driver().library, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) return std::nullopt;
  std::error_code error;
  const std::string file = std::filesystem::canonical(map->l_name, error).filename();
  constexpr std::string_view stem = "libcuda.so.";
  // Under WSL and on Jetson the file is libcuda.so.1.1.
  if (!file.starts_with(stem) || (file + '.').starts_with("libcuda.so.1.")) return std::nullopt;
  return file.substr(stem.size());
}

int attribute_of(DeviceHandle device, Attribute attribute) {
  int value = 0;
  driver().device_attribute(&value, attribute, device);
  return value;
}

}  // namespace pcie_bandwidth::cuda
