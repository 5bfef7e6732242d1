#include "carry.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "facts.hpp"
#include "ledger.hpp"
#include "script.hpp"

namespace layer {
namespace {

// Real links are slower on memory that is unaligned, and faster on pages that were never touched.
void inspect_source(const void* start, std::size_t size) {
  const auto page = static_cast<std::size_t>(getpagesize());
  if (size < 16 * page) return;
  char* last_page = const_cast<char*>(static_cast<const char*>(start)) + (size / page - 1) * page;
  unsigned char resident = 0;
  if (mincore(last_page, 1, &resident) != 0) {
    record("source unaligned");
  } else if ((resident & 1U) == 0) {
    record("source untouched");
  }
}

// Whether it writes where the queue's last copy to the host did.
bool hits_cache(const Crossing& crossing) {
  if (crossing.route.direction != "d2h" || !crossing.host) return false;
  auto& last_targets = lasting<Facts<const void*>>();
  const bool same = last_targets.of(crossing.queue) == crossing.host;
  last_targets.set(crossing.queue, crossing.host);
  return same;
}

// In bytes at the link's full rate.
double cost_of(const Crossing& crossing) {
  const Device& device = config().devices.at(crossing.route.device);
  double speed = current_speed(crossing.route.device);
  for (const std::string& cause : {crossing.method, "core " + std::to_string(sched_getcpu()),
                                   std::string(hits_cache(crossing) ? "cached" : "uncached")}) {
    if (device.speeds.contains(cause)) speed *= device.speeds.at(cause);
  }
  return static_cast<double>(crossing.size) / speed + (crossing.own_call ? device.overhead : 0);
}

const Fault* note_large_transfer(const Crossing& crossing) {
  const auto [device, direction, peer] = crossing.route;
  const std::string number = std::to_string(device);
  record("bytes " + number + ' ' + std::string(direction) + ' ' + crossing.method,
         static_cast<std::int64_t>(crossing.size));
  record("core " + number + ' ' + std::to_string(sched_getcpu()));
  note_load(device);
  return fault_for(direction, device);
}

}  // namespace

int carry(const Crossing& crossing, const std::function<int(const Fault*)>& enqueue) {
  if (crossing.route.direction == "h2d" && crossing.host) {
    inspect_source(crossing.host, crossing.size);
  }
  const Load load{.route = crossing.route,
                  .bytes = cost_of(crossing),
                  .large = crossing.size >= large_transfer};
  return submit(crossing.queue, load,
                [&] { return enqueue(load.large ? note_large_transfer(crossing) : nullptr); });
}

}  // namespace layer
