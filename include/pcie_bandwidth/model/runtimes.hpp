#pragma once

#include "pcie_bandwidth/model/gpu.hpp"

namespace pcie_bandwidth {

// Mesa's runtimes move every transfer through the CPU, whatever kind of memory it is from.
inline bool pins_memory(const Gpu& gpu) {
  return gpu.runtime != "rusticl" && gpu.runtime != "Clover";
}

}  // namespace pcie_bandwidth
