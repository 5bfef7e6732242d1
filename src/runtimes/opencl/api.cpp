#include "runtimes/opencl/api.hpp"

#include <fmt/core.h>

#include <array>

namespace pcie_bandwidth::opencl {
namespace {

struct KnownError {
  cl_int code;
  std::string_view name;
  ProblemKind kind;
};

// NVIDIA's driver reports a GPU that has faulted or gone as CL_OUT_OF_RESOURCES.
constexpr auto known_errors = std::to_array<KnownError>({
    {CL_DEVICE_NOT_FOUND, "CL_DEVICE_NOT_FOUND", ProblemKind::lost},
    {CL_DEVICE_NOT_AVAILABLE, "CL_DEVICE_NOT_AVAILABLE", ProblemKind::lost},
    {CL_OUT_OF_RESOURCES, "CL_OUT_OF_RESOURCES", ProblemKind::lost},
    {CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
     ProblemKind::lost},
    {CL_INVALID_DEVICE, "CL_INVALID_DEVICE", ProblemKind::lost},
    {CL_INVALID_CONTEXT, "CL_INVALID_CONTEXT", ProblemKind::lost},
    {CL_INVALID_COMMAND_QUEUE, "CL_INVALID_COMMAND_QUEUE", ProblemKind::lost},
    {CL_MEM_OBJECT_ALLOCATION_FAILURE, "CL_MEM_OBJECT_ALLOCATION_FAILURE",
     ProblemKind::out_of_memory},
    {CL_OUT_OF_HOST_MEMORY, "CL_OUT_OF_HOST_MEMORY", ProblemKind::out_of_memory},
    {CL_MAP_FAILURE, "CL_MAP_FAILURE", ProblemKind::out_of_memory},
    {CL_INVALID_BUFFER_SIZE, "CL_INVALID_BUFFER_SIZE", ProblemKind::out_of_memory},
    {CL_COMPILER_NOT_AVAILABLE, "CL_COMPILER_NOT_AVAILABLE", ProblemKind::unsupported},
    {CL_BUILD_PROGRAM_FAILURE, "CL_BUILD_PROGRAM_FAILURE", ProblemKind::unsupported},
    {CL_INVALID_WORK_GROUP_SIZE, "CL_INVALID_WORK_GROUP_SIZE", ProblemKind::unsupported},
    {CL_INVALID_OPERATION, "CL_INVALID_OPERATION", ProblemKind::unsupported},
});

}  // namespace

DeviceError translate(const cl::Error& error) {
  for (const KnownError& known : known_errors) {
    if (known.code != error.err()) continue;
    return {known.kind, fmt::format("{} failed with {}", error.what(), known.name)};
  }
  return {ProblemKind::lost, fmt::format("{} failed with error {}", error.what(), error.err())};
}

std::string describe(const cl::Error& error) { return translate(error).what(); }

}  // namespace pcie_bandwidth::opencl
