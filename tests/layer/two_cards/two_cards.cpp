// A libcuda.so.1 that passes every call on to the one that REAL_LIBCUDA names, and shows its first
// card as two with direct access to each other. The second is another context on the same card, so
// `peers` makes the driver's real calls on a machine with one GPU.

#include <dlfcn.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace {

using Status = int;
constexpr Status success = 0;
constexpr Status invalid_device = 101;

constexpr int real_card = 0;
constexpr int second_card = 1;
constexpr int pci_domain = 50;  // an attribute
constexpr int made_up_domain = 0x7777;

void* second_context = nullptr;

void* real_function(const char* name) {
  static const char* const path = std::getenv("REAL_LIBCUDA");
  static void* const library = path ? dlopen(path, RTLD_LAZY | RTLD_LOCAL) : nullptr;
  void* function = library ? dlsym(library, name) : nullptr;
  if (function) return function;
  std::fprintf(stderr, "set REAL_LIBCUDA to the path of a libcuda.so.1 that has %s\n", name);
  std::_Exit(EXIT_FAILURE);
}

template <typename... Arguments>
Status pass_on(const char* name, Arguments... arguments) {
  return reinterpret_cast<Status (*)(Arguments...)>(real_function(name))(arguments...);
}

}  // namespace

// Every argument of these is an integer or a pointer, and only cuLaunchKernel has more than six.
// Those travel in registers, so one signature serves them all.
using Word = std::uintptr_t;
#define FORWARD(name)                                                                   \
  Status name(Word a, Word b, Word c, Word d, Word e, Word f) {                         \
    static const auto real = reinterpret_cast<decltype(&(name))>(real_function(#name)); \
    return real(a, b, c, d, e, f);                                                      \
  }

extern "C" {

// clang-format off
FORWARD(cuInit)
FORWARD(cuDriverGetVersion)
FORWARD(cuGetErrorName)
FORWARD(cuCtxSetCurrent)
FORWARD(cuMemAlloc_v2)
FORWARD(cuMemFree_v2)
FORWARD(cuMemHostAlloc)
FORWARD(cuMemFreeHost)
FORWARD(cuMemHostRegister_v2)
FORWARD(cuMemHostUnregister)
FORWARD(cuMemHostGetDevicePointer_v2)
FORWARD(cuStreamCreate)
FORWARD(cuStreamDestroy_v2)
FORWARD(cuStreamQuery)
FORWARD(cuStreamSynchronize)
FORWARD(cuEventCreate)
FORWARD(cuEventDestroy_v2)
FORWARD(cuEventRecord)
FORWARD(cuEventQuery)
FORWARD(cuEventSynchronize)
FORWARD(cuMemcpyHtoDAsync_v2)
FORWARD(cuMemcpyDtoHAsync_v2)
FORWARD(cuMemcpyPeerAsync)
FORWARD(cuMemsetD32Async)
FORWARD(cuModuleLoadDataEx)
FORWARD(cuModuleUnload)
FORWARD(cuModuleGetFunction)
FORWARD(cuFuncGetAttribute)
// clang-format on

Status cuLaunchKernel(void* kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                      void* stream, void** arguments, void** extra) {
  return pass_on(__func__, kernel, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes,
                 stream, arguments, extra);
}

Status cuDeviceGetCount(int* count) {
  const Status status = pass_on(__func__, count);
  if (status == success && *count > 0) *count = 2;
  return status;
}

Status cuDeviceGet(int* card, int number) {
  *card = number;
  return number == real_card || number == second_card ? success : invalid_device;
}

Status cuDeviceGetName(char* name, int room, int /*card*/) {
  return pass_on(__func__, name, room, real_card);
}

Status cuDeviceTotalMem_v2(std::size_t* size, int /*card*/) {
  return pass_on(__func__, size, real_card);
}

// With the same UUID or address, the program would count the card once.
Status cuDeviceGetUuid(unsigned char* bytes, int card) {
  const Status status = pass_on(__func__, bytes, real_card);
  if (card == second_card) bytes[0] ^= 0xffU;
  return status;
}

Status cuDeviceGetAttribute(int* value, int attribute, int card) {
  const Status status = pass_on(__func__, value, attribute, real_card);
  if (card == second_card && attribute == pci_domain) *value = made_up_domain;
  return status;
}

Status cuDevicePrimaryCtxRetain(void** context, int card) {
  if (card == real_card) return pass_on(__func__, context, card);
  const Status status = pass_on("cuCtxCreate_v2", &second_context, 0U, real_card);
  // Retaining a context does not make it the thread's own, but creating one does.
  return status == success ? pass_on("cuCtxPopCurrent_v2", context) : status;
}

Status cuDevicePrimaryCtxRelease_v2(int card) {
  return card == real_card ? pass_on(__func__, card) : pass_on("cuCtxDestroy_v2", second_context);
}

// The driver refuses these between two contexts of one card, but copies between them all the same.
Status cuDeviceCanAccessPeer(int* granted, int card, int peer) {
  *granted = card != peer ? 1 : 0;
  return success;
}
Status cuCtxEnablePeerAccess(void* /*peer*/, unsigned /*flags*/) { return success; }
Status cuCtxDisablePeerAccess(void* /*peer*/) { return success; }
}
