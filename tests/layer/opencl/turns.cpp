// Lets one thread at a time into a runtime that is not safe for threads, as Oclgrind is not.

#include <mutex>

#include "dispatch.hpp"

namespace layer {
namespace {

template <auto entry, typename Result, typename... Arguments>
void in_turn(Result (*&function)(Arguments...)) {
  static const auto inner = function;
  function = [](Arguments... arguments) {
    const std::scoped_lock lock(lasting<std::recursive_mutex>());
    return inner(arguments...);
  };
}

template <auto... entries>
void each_in_turn(cl_icd_dispatch& table) {
  (in_turn<entries>(table.*entries), ...);
}

}  // namespace

void take_turns(cl_icd_dispatch& table) {
  using Table = cl_icd_dispatch;
  each_in_turn<&Table::clCreateContext, &Table::clRetainContext, &Table::clReleaseContext,
               &Table::clCreateCommandQueue, &Table::clReleaseCommandQueue, &Table::clCreateBuffer,
               &Table::clRetainMemObject, &Table::clReleaseMemObject,
               &Table::clCreateProgramWithSource, &Table::clBuildProgram, &Table::clReleaseProgram,
               &Table::clCreateKernel, &Table::clReleaseKernel, &Table::clReleaseEvent,
               &Table::clEnqueueWriteBuffer, &Table::clEnqueueReadBuffer,
               &Table::clEnqueueCopyBuffer, &Table::clEnqueueFillBuffer, &Table::clEnqueueMapBuffer,
               &Table::clEnqueueUnmapMemObject, &Table::clEnqueueNDRangeKernel,
               &Table::clEnqueueMarkerWithWaitList, &Table::clEnqueueBarrierWithWaitList,
               &Table::clFlush, &Table::clFinish, &Table::clWaitForEvents>(table);
}

}  // namespace layer
