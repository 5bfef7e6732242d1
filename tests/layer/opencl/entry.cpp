// What the ICD loader looks for in a library that OPENCL_LAYERS names.

#include <CL/cl_layer.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "dispatch.hpp"

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (param_value) std::memcpy(param_value, &version, std::min(param_value_size, sizeof version));
  if (param_value_size_ret) *param_value_size_ret = sizeof version;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                   cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) {
  static cl_icd_dispatch table;
  *num_entries_ret = std::min<cl_uint>(num_entries, sizeof table / sizeof(void*));
  std::memcpy(&layer::runtime, target_dispatch, *num_entries_ret * sizeof(void*));
  if (std::getenv("FAKE_MACHINE_TAKE_TURNS")) layer::take_turns(layer::runtime);
  table = layer::runtime;
  layer::play_devices(table);
  layer::play_host_memory(table);
  layer::play_transfers(table);
  layer::watch_calls(table);
  *layer_dispatch_ret = &table;
  return CL_SUCCESS;
}
