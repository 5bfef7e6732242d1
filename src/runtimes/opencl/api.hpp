#pragma once

// Version 1.2 is the newest that every vendor's driver has.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>

#include <optional>
#include <string>
#include <string_view>

#include "workloads/stream.hpp"

namespace pcie_bandwidth::opencl {

// "clFinish failed with CL_OUT_OF_RESOURCES"
std::string describe(const cl::Error& error);

// Says whether the error speaks against the GPU.
DeviceError translate(const cl::Error& error);

// The answer to a query that a device need not know.
template <typename Value>
std::optional<Value> ask(const cl::Device& device, cl_device_info query) {
  Value value{};
  try {
    device.getInfo(query, &value);
  } catch (const cl::Error&) {
    return std::nullopt;
  }
  return value;
}

class Extensions {
 public:
  explicit Extensions(const cl::Device& device)
      : list_(' ' + device.getInfo<CL_DEVICE_EXTENSIONS>() + ' ') {}
  bool has(const std::string& name) const {
    return list_.find(' ' + name + ' ') != std::string::npos;
  }

 private:
  std::string list_;
};

}  // namespace pcie_bandwidth::opencl
