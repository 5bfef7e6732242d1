#include "runtimes/opencl/api.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>

namespace pcie_bandwidth::opencl {
namespace {

struct KnownError {
  cl_int code;
  std::string_view name;
  ProblemKind kind;
};

#define KNOWN(code, kind) \
  KnownError { code, #code, ProblemKind::kind }
constexpr std::array known_errors{
    KNOWN(CL_DEVICE_NOT_FOUND, lost),
    KNOWN(CL_DEVICE_NOT_AVAILABLE, lost),
    KNOWN(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, lost),
    // NVIDIA's driver reports a GPU that has faulted or gone with these two.
    KNOWN(CL_OUT_OF_RESOURCES, lost),
    KnownError{-9999, "error -9999", ProblemKind::lost},
    // Our handles are valid, so the driver has given up what they stand for.
    KNOWN(CL_INVALID_DEVICE, lost),
    KNOWN(CL_INVALID_CONTEXT, lost),
    KNOWN(CL_INVALID_COMMAND_QUEUE, lost),
    KNOWN(CL_MEM_OBJECT_ALLOCATION_FAILURE, out_of_memory),
    KNOWN(CL_OUT_OF_HOST_MEMORY, out_of_memory),
    KNOWN(CL_MAP_FAILURE, out_of_memory),
    KNOWN(CL_INVALID_BUFFER_SIZE, out_of_memory),
    KNOWN(CL_COMPILER_NOT_AVAILABLE, unsupported),
    KNOWN(CL_BUILD_PROGRAM_FAILURE, unsupported),
    KNOWN(CL_INVALID_WORK_GROUP_SIZE, unsupported),
    KNOWN(CL_INVALID_OPERATION, unsupported),
    KNOWN(CL_INVALID_VALUE, unsupported),
    KNOWN(CL_INVALID_HOST_PTR, unsupported),
    KNOWN(CL_INVALID_MEM_OBJECT, unsupported),
};
#undef KNOWN

}  // namespace

void fail(std::string_view call, cl_int status) {
  for (const KnownError& known : known_errors) {
    if (known.code != status) continue;
    throw DeviceError(known.kind, fmt::format("{} failed with {}", call, known.name));
  }
  throw DeviceError(ProblemKind::unsupported, fmt::format("{} failed with error {}", call, status));
}

void* loader_function(const char* name) {
  static void* const loader = dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_LOCAL);  // stays loaded
  return loader == nullptr ? nullptr : dlsym(loader, name);
}

}  // namespace pcie_bandwidth::opencl
