#include "topology/unavailable_reason.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

#include "topology/sysfs_values.hpp"

namespace pcie_bandwidth::topology {
namespace {

using enum UnavailableCause;

constexpr std::array hiding_variables{
    std::pair{PciVendor::nvidia, "CUDA_VISIBLE_DEVICES"},
    std::pair{PciVendor::amd, "ROCR_VISIBLE_DEVICES"},
    std::pair{PciVendor::amd, "GPU_DEVICE_ORDINAL"},
    std::pair{PciVendor::intel, "ZE_AFFINITY_MASK"},
};

std::string how_to_install(PciVendor maker) {
  switch (maker) {
    case PciVendor::nvidia:
      return "Install NVIDIA's driver with its OpenCL library (Debian: nvidia-driver and "
             "nvidia-opencl-icd; Ubuntu: ubuntu-drivers install). A container needs "
             "NVIDIA_DRIVER_CAPABILITIES=compute,utility.";
    case PciVendor::amd:
      return "Install AMD's OpenCL driver: ROCm's (rocm-opencl-icd, or rocm-opencl-runtime from "
             "AMD) or Mesa's (mesa-opencl-icd, with RUSTICL_ENABLE=radeonsi), over the amdgpu "
             "kernel driver.";
    case PciVendor::intel:
      return "Install Intel's OpenCL driver (intel-opencl-icd), over the i915 or xe kernel driver.";
    default:
      return "Install the OpenCL driver of the card's maker.";
  }
}

// What is hidden may lack a driver as well.
UnavailableReason hidden(UnavailableCause cause, std::string reason, std::string remedy,
                         const Clues& clues) {
  if (!clues.runtime_works) remedy += " If that is not enough: " + how_to_install(clues.maker);
  return {cause, std::move(reason), std::move(remedy)};
}

std::optional<UnavailableReason> hidden_on_purpose(const Clues& clues) {
  if (clues.mig) {
    return UnavailableReason{mig, "it is split by MIG",
                             "Turn MIG off (nvidia-smi -mig 0) to measure it."};
  }
  for (const auto& [maker, variable] : hiding_variables) {
    if (maker != clues.maker || std::getenv(variable) == nullptr) continue;
    return hidden(hidden_by_variable, fmt::format("{} is set", variable),
                  fmt::format("Unset {} to measure it.", variable), clues);
  }
  if (clues.access == Access::withheld) {
    return hidden(hidden_by_container, "this container or job was not given it",
                  "Give it to the container or job (docker: --gpus all, or --device /dev/dri and "
                  "/dev/kfd; Slurm: --gres).",
                  clues);
  }
  return std::nullopt;
}

UnavailableReason lacks_runtime(const Clues& clues) {
  if (clues.runtime_works) {
    return {no_runtime, "its maker's OpenCL driver offers other GPUs but not this one",
            "Look in dmesg for why it did not start, check its power cables, and check that the "
            "driver supports this model."};
  }
  std::string remedy = how_to_install(clues.maker);
  for (const char* variable : {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"}) {
    if (std::getenv(variable) == nullptr) continue;
    remedy += fmt::format(" If it is installed, unset {}.", variable);
  }
  return {no_runtime, "no OpenCL driver offers it", remedy};
}

bool in_container(const Path& root) {
  return std::getenv("KUBERNETES_SERVICE_HOST") != nullptr ||
         std::ranges::any_of(std::array{".dockerenv", "run/.containerenv", ".singularity.d"},
                             [&](const char* marker) { return is_present(root / marker); });
}

// A device cgroup, which is how Slurm hands out GPUs, refuses with EPERM.
Access access_to_file(const Path& file, Access if_missing) {
  if (access(file.c_str(), R_OK | W_OK) == 0) return Access::open;
  if (errno == EACCES) return Access::denied;
  return errno == EPERM ? Access::withheld : if_missing;
}

}  // namespace

UnavailableReason explain_absence(const Clues& clues) {
  if (clues.maker == PciVendor::microsoft) {
    return {no_runtime, "this is WSL, which shows Windows' GPU only as a virtual adapter",
            "WSL hides the PCIe link, so measure from a Linux that boots on the machine itself."};
  }
  if (clues.kind == GpuKind::accelerator) {
    return {not_a_gpu, "it is an accelerator, not a GPU", "Measure it with its maker's own tools."};
  }
  if (clues.kernel_driver == "vfio-pci" || clues.kernel_driver == "pci-stub") {
    return {kept_for_vm, fmt::format("{} keeps it for a VM", *clues.kernel_driver),
            "Measure it inside the VM, or bind it to its maker's driver."};
  }
  if (!clues.kernel_driver) {
    return {no_kernel_driver, "no kernel driver is bound to it", how_to_install(clues.maker)};
  }
  if (clues.kernel_driver == "nouveau") {
    return {no_kernel_driver, "nouveau is bound to it in place of NVIDIA's driver",
            how_to_install(clues.maker)};
  }
  if (auto unavailable = hidden_on_purpose(clues)) return *unavailable;
  if (clues.access == Access::denied) {
    return {no_permission, "this user may not open its device file",
            "Add the user to the render and video groups, and log in again."};
  }
  return lacks_runtime(clues);
}

Access access_to(const Path& root, const Path& folder, const Clues& clues) {
  if (clues.maker == PciVendor::nvidia) {
    // NVIDIA's files are made on first use, so a host can lack them too.
    const Access if_missing =
        clues.runtime_works || in_container(root) ? Access::withheld : Access::open;
    const Path information = root / "proc/driver/nvidia/gpus" / folder.filename() / "information";
    const auto minor = count_of(read_text(information), "Device Minor");
    if (!minor) return is_present(information) ? Access::open : if_missing;
    return access_to_file(root / fmt::format("dev/nvidia{}", *minor), if_missing);
  }
  for (const Path& entry : entries_of(folder / "drm")) {
    if (!entry.filename().string().starts_with("renderD")) continue;
    return access_to_file(root / "dev/dri" / entry.filename(), Access::withheld);
  }
  return Access::open;
}

}  // namespace pcie_bandwidth::topology
