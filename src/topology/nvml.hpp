#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "model/link.hpp"

namespace pcie_bandwidth::topology {

// NVIDIA's management library, loaded on first use. It may be absent, and so may any function of
// it; every answer is then unknown.
class Nvml {
 public:
  LinkMode mode(const PciAddress& gpu) const;
  LinkMode card_limit(const PciAddress& gpu) const;
  std::optional<int> best_generation_in_slot(const PciAddress& gpu) const;
  std::optional<std::uint64_t> replays(const PciAddress& gpu) const;
  std::optional<std::string> uuid(const PciAddress& gpu) const;
  std::optional<std::string> serial(const PciAddress& gpu) const;
  std::optional<bool> busy(const PciAddress& gpu) const;
  bool uses_c2c(const PciAddress& gpu) const;
  bool uses_mig(const PciAddress& gpu) const;
  bool encrypts_transfers() const;

 private:
  void start() const;
  template <typename... Arguments>
  std::optional<int> call(const char* function, Arguments... arguments) const;
  template <typename... Arguments>
  std::optional<int> ask(const PciAddress& gpu, const char* function, Arguments... arguments) const;
  std::optional<unsigned> number(const PciAddress& gpu, const char* function) const;
  std::optional<int> positive(const PciAddress& gpu, const char* function) const;
  std::optional<std::string> text(const PciAddress& gpu, const char* function) const;

  mutable std::once_flag started_;
  mutable std::shared_ptr<void> library_;
};

}  // namespace pcie_bandwidth::topology
