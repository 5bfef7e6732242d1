// Starting the driver, its cards and their contexts.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <sstream>
#include <utility>

#include "driver.hpp"
#include "ledger.hpp"
#include "script.hpp"

namespace layer::cuda {
namespace {

constexpr std::size_t most_peers = 8;

// CUDA_VISIBLE_DEVICES holds numbers or the starts of UUIDs, and ends at the first that is neither.
std::vector<const CudaCard*> visible_cards() {
  const auto& cards = config().cuda.cards;
  std::vector<const CudaCard*> visible;
  const char* chosen = std::getenv("CUDA_VISIBLE_DEVICES");
  if (!chosen) {
    for (const CudaCard& card : cards) visible.push_back(&card);
    return visible;
  }
  std::istringstream list(chosen);
  for (std::string word; std::getline(list, word, ',');) {
    const auto card = std::ranges::find_if(cards, [&](const CudaCard& each) {
      return word.starts_with("GPU-") ? each.uuid.starts_with(word)
                                      : word == std::to_string(&each - cards.data());
    });
    if (card == cards.end()) break;
    visible.push_back(&*card);
  }
  return visible;
}

struct Driver {
  std::atomic<bool> started = false;
  std::deque<Context> contexts;

  Driver() {
    for (const CudaCard* card : visible_cards()) contexts.emplace_back().card = card;
  }
};

thread_local Context* current = nullptr;
thread_local Context* beneath_current = nullptr;

Status in_driver(std::string_view function, DeviceIndex device,
                 const std::function<Status()>& body) {
  const Fault* fault = enter_call(function, device);
  return fault ? fault->cuda_error : body();
}

Status on_card(std::string_view function, int number, const std::function<Status(Context&)>& body) {
  auto& driver = lasting<Driver>();
  if (!driver.started) return not_initialized;
  if (number < 0 || number >= std::ssize(driver.contexts)) return invalid_device;
  Context& context = driver.contexts[number];
  return in_driver(function, context.device(), [&] { return body(context); });
}

Status release_context(Context& context) {
  if (context.users == 0) return invalid_context;
  --context.users;
  record("live context", -1);
  return success;
}

bool is_granted(const Context& from, const Context& to) {
  return std::ranges::count(config().devices.at(from.device()).peers, to.device()) > 0;
}

struct ErrorText {
  const char* name;
  const char* meaning;
  bool sticky = false;
};

struct ErrorTexts {
  const std::map<Status, ErrorText> by_code{
      {1, {"CUDA_ERROR_INVALID_VALUE", "invalid argument"}},
      {2, {"CUDA_ERROR_OUT_OF_MEMORY", "out of memory"}},
      {46, {"CUDA_ERROR_DEVICE_UNAVAILABLE", "device busy or unavailable"}},
      {100, {"CUDA_ERROR_NO_DEVICE", "no device"}},
      {201, {"CUDA_ERROR_INVALID_CONTEXT", "invalid device context"}},
      {214, {"CUDA_ERROR_ECC_UNCORRECTABLE", "uncorrectable ECC error", true}},
      {217, {"CUDA_ERROR_PEER_ACCESS_UNSUPPORTED", "peer access is not supported"}},
      {218, {"CUDA_ERROR_INVALID_PTX", "PTX compilation failed"}},
      {221, {"CUDA_ERROR_JIT_COMPILER_NOT_FOUND", "PTX compiler not found"}},
      {400, {"CUDA_ERROR_INVALID_HANDLE", "invalid resource handle"}},
      {700, {"CUDA_ERROR_ILLEGAL_ADDRESS", "illegal memory access", true}},
      {702, {"CUDA_ERROR_LAUNCH_TIMEOUT", "the launch timed out", true}},
      {711, {"CUDA_ERROR_TOO_MANY_PEERS", "peer mapping resources exhausted"}},
      {719, {"CUDA_ERROR_LAUNCH_FAILED", "unspecified launch failure", true}},
      {801, {"CUDA_ERROR_NOT_SUPPORTED", "operation not supported"}},
      {802, {"CUDA_ERROR_SYSTEM_NOT_READY", "system not yet initialized"}},
      {803, {"CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "unsupported combination of drivers"}},
      {810, {"CUDA_ERROR_MPS_CLIENT_TERMINATED", "the MPS client was terminated", true}},
      {999, {"CUDA_ERROR_UNKNOWN", "unknown error"}},
  };
};

ErrorText text_of(Status error) {
  const auto& texts = lasting<ErrorTexts>().by_code;
  return texts.contains(error) ? texts.at(error) : ErrorText{};
}

}  // namespace

Status Context::fail(Status error) {
  if (text_of(error).sticky) sticky = error;
  return error;
}

Status in_context(std::string_view function, const std::function<Status(Context&)>& body) {
  if (!current || current->users == 0) return invalid_context;
  if (const Fault* fault = enter_call(function, current->device())) {
    return current->fail(fault->cuda_error);
  }
  const Status sticky = current->sticky;
  return sticky != success ? sticky : body(*current);
}

extern "C" {

Status cuGetErrorName(Status error, const char** name) {
  *name = text_of(error).name;
  return *name ? success : invalid_value;
}

Status cuGetErrorString(Status error, const char** meaning) {
  *meaning = text_of(error).meaning;
  return *meaning ? success : invalid_value;
}

Status cuDriverGetVersion(int* version) {
  return in_driver(__func__, no_device, [&] {
    *version = config().cuda.version;
    return success;
  });
}

Status cuInit(unsigned flags) {
  return in_driver(__func__, no_device, [&] {
    if (flags != 0) return invalid_value;
    if (const char* count = std::getenv("CUDA_DEVICE_MAX_CONNECTIONS")) {
      record("connections", std::stoi(count));
    }
    auto& driver = lasting<Driver>();
    driver.started = !driver.contexts.empty();
    return driver.started ? success : no_card;
  });
}

Status cuDeviceGetCount(int* count) {
  return in_driver(__func__, no_device, [&] {
    *count = static_cast<int>(lasting<Driver>().contexts.size());
    return lasting<Driver>().started ? success : not_initialized;
  });
}

Status cuDeviceGet(int* card, int number) {
  return on_card(__func__, number, [&](Context&) {
    *card = number;
    return success;
  });
}

Status cuDeviceGetName(char* name, int room, int card) {
  return on_card(__func__, card, [&](Context& context) {
    std::snprintf(name, room, "%s", context.card->name.c_str());
    return success;
  });
}

Status cuDeviceGetUuid(unsigned char* bytes, int card) {
  return on_card(__func__, card, [&](Context& context) {
    std::string digits = context.card->uuid.substr(std::string_view("GPU-").size());
    std::erase(digits, '-');
    for (std::size_t at = 0; at < digits.size(); at += 2) {
      bytes[at / 2] = static_cast<unsigned char>(std::stoi(digits.substr(at, 2), nullptr, 16));
    }
    return success;
  });
}

Status cuDeviceTotalMem_v2(std::size_t* size, int card) {
  return on_card(__func__, card, [&](Context& context) {
    *size = context.card->memory;
    return success;
  });
}

Status cuDeviceGetAttribute(int* value, int attribute, int card) {
  return on_card(__func__, card, [&](Context& context) {
    if (!context.card->attributes.contains(attribute)) return invalid_value;
    *value = context.card->attributes.at(attribute);
    return success;
  });
}

Status cuDevicePrimaryCtxRetain(Context** retained, int card) {
  return on_card(__func__, card, [&](Context& context) {
    ++context.users;
    record("live context");
    *retained = &context;
    return success;
  });
}

Status cuDevicePrimaryCtxRelease(int card) { return on_card(__func__, card, release_context); }
Status cuDevicePrimaryCtxRelease_v2(int card) { return on_card(__func__, card, release_context); }

// A further context on the card, which becomes the thread's own until it is popped.
Status cuCtxCreate_v2(Context** made, unsigned /*flags*/, int card) {
  return on_card(__func__, card, [&](Context& primary) {
    const std::scoped_lock lock(primary.mutex);
    *made = &lasting<std::deque<Context>>().emplace_back();
    (*made)->card = primary.card;
    ++(*made)->users;
    record("live context");
    beneath_current = std::exchange(current, *made);
    return success;
  });
}

Status cuCtxPopCurrent_v2(Context** popped) {
  *popped = std::exchange(current, std::exchange(beneath_current, nullptr));
  return *popped ? success : invalid_context;
}

Status cuCtxDestroy_v2(Context* context) { return release_context(*context); }

Status cuCtxSetCurrent(Context* context) {
  return in_driver(__func__, context ? context->device() : no_device, [&] {
    current = context;
    return success;
  });
}

Status cuDeviceCanAccessPeer(int* granted, int card, int peer) {
  return on_card(__func__, card, [&](Context& context) {
    const auto& contexts = lasting<Driver>().contexts;
    if (peer < 0 || peer >= std::ssize(contexts)) return invalid_device;
    *granted = is_granted(context, contexts[peer]) ? 1 : 0;
    return success;
  });
}

Status cuCtxEnablePeerAccess(Context* peer, unsigned flags) {
  return in_context(__func__, [&](Context& context) {
    if (flags != 0) return invalid_value;
    if (!peer || peer->users == 0) return invalid_context;
    if (!is_granted(context, *peer)) return peer_access_unsupported;
    const std::scoped_lock lock(context.mutex);
    if (context.peers.contains(peer)) return peer_access_already_enabled;
    if (context.peers.size() == most_peers) return too_many_peers;
    context.peers.insert(peer);
    record("live access");
    return success;
  });
}

Status cuCtxDisablePeerAccess(Context* peer) {
  return in_context(__func__, [&](Context& context) {
    const std::scoped_lock lock(context.mutex);
    if (context.peers.erase(peer) == 0) return peer_access_not_enabled;
    record("live access", -1);
    return success;
  });
}
}

}  // namespace layer::cuda
