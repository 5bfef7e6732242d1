// Counts every call and every live handle, and makes calls fail or hang.

#include <string_view>
#include <tuple>
#include <type_traits>

#include "dispatch.hpp"
#include "ledger.hpp"
#include "script.hpp"

namespace layer {
namespace {

// The ledger's counter for each type of handle that must be released.
template <typename Type>
constexpr const char* counter = nullptr;
template <>
constexpr const char* counter<cl_context> = "live context";
template <>
constexpr const char* counter<cl_command_queue> = "live queue";
template <>
constexpr const char* counter<cl_mem> = "live buffer";
template <>
constexpr const char* counter<cl_program> = "live program";
template <>
constexpr const char* counter<cl_kernel> = "live kernel";
template <>
constexpr const char* counter<cl_event> = "live event";

template <typename Type, typename... Choices>
constexpr bool is_one_of = (std::is_same_v<Type, Choices> || ...);

bool succeeded(cl_int status) { return status == CL_SUCCESS; }
bool succeeded(const void* handle) { return handle != nullptr; }

template <typename Argument>
DeviceIndex owner_in(Argument argument) {
  if constexpr (is_one_of<Argument, const cl_device_id*, const cl_event*>) {
    return argument ? owner_of(*argument) : no_device;
  } else if constexpr (is_one_of<Argument, cl_device_id> || counter<Argument> != nullptr) {
    return owner_of(argument);
  }
  return no_device;
}

template <typename Value>
void note_new([[maybe_unused]] Value value, [[maybe_unused]] DeviceIndex device) {
  if constexpr (counter<Value> != nullptr) {
    owners().set(value, device);
    record(counter<Value>);
  }
}

template <typename Argument>
void note_argument(std::string_view function, [[maybe_unused]] Argument argument,
                   [[maybe_unused]] DeviceIndex device) {
  if constexpr (is_one_of<Argument, cl_event*>) {
    if (argument) note_new(*argument, device);
  } else if constexpr (counter<Argument> != nullptr) {
    if (function.starts_with("clRetain")) record(counter<Argument>);
    if (function.starts_with("clRelease")) record(counter<Argument>, -1);
  }
}

template <auto entry, typename Result, typename... Arguments>
struct Watched {
  static inline std::string_view name;
  static inline Result (*inner)(Arguments...) = nullptr;

  static Result call(Arguments... arguments) {
    DeviceIndex device = no_device;
    ((device = device == no_device ? owner_in(arguments) : device), ...);
    if (const Fault* fault = enter_call(name, device)) return strike(*fault, arguments...);

    const Result result = inner(arguments...);
    if (succeeded(result)) {
      note_new(result, device);
      (note_argument(name, arguments, device), ...);
    }
    return result;
  }

  static Result strike(const Fault& fault, Arguments... arguments) {
    // A driver that reports a failed wait has stopped using the caller's memory, and one that
    // reports a failed build has a log to show.
    if (name == "clFinish" || name == "clWaitForEvents" || name == "clBuildProgram") {
      inner(arguments...);
    }
    if constexpr (is_one_of<Result, cl_int>) {
      return fault.error;
    } else {
      cl_int* error = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...));
      if (error) *error = fault.error;
      return nullptr;
    }
  }
};

template <auto entry, typename Result, typename... Arguments>
void watch(Result (*&function)(Arguments...), std::string_view name) {
  using Wrapper = Watched<entry, Result, Arguments...>;
  Wrapper::name = name;
  Wrapper::inner = function;
  function = Wrapper::call;
}

}  // namespace

#define WATCH(function) watch<&cl_icd_dispatch::function>(table.function, #function)
#define WATCH_OBJECT(Object) \
  WATCH(clRetain##Object);   \
  WATCH(clRelease##Object);  \
  WATCH(clGet##Object##Info)

void watch_calls(cl_icd_dispatch& table) {
  WATCH_OBJECT(Device);
  WATCH_OBJECT(Context);
  WATCH_OBJECT(CommandQueue);
  WATCH_OBJECT(MemObject);
  WATCH_OBJECT(Program);
  WATCH_OBJECT(Kernel);
  WATCH_OBJECT(Event);
  WATCH(clGetPlatformIDs);
  WATCH(clGetPlatformInfo);
  WATCH(clGetDeviceIDs);
  WATCH(clCreateContext);
  WATCH(clCreateCommandQueue);
  WATCH(clCreateBuffer);
  WATCH(clCreateProgramWithSource);
  WATCH(clBuildProgram);
  WATCH(clGetProgramBuildInfo);
  WATCH(clCreateKernel);
  WATCH(clSetKernelArg);
  WATCH(clGetKernelWorkGroupInfo);
  WATCH(clEnqueueWriteBuffer);
  WATCH(clEnqueueReadBuffer);
  WATCH(clEnqueueCopyBuffer);
  WATCH(clEnqueueFillBuffer);
  WATCH(clEnqueueMapBuffer);
  WATCH(clEnqueueUnmapMemObject);
  WATCH(clEnqueueNDRangeKernel);
  WATCH(clEnqueueMarkerWithWaitList);
  WATCH(clEnqueueBarrierWithWaitList);
  WATCH(clFlush);
  WATCH(clFinish);
  WATCH(clWaitForEvents);
}

}  // namespace layer
