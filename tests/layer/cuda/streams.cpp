// Streams and events.

#include <utility>

#include "driver.hpp"
#include "ledger.hpp"

namespace layer::cuda {

struct Event {
  Stream* stream = nullptr;
  std::uint64_t commands = 0;
  Mark mark;
  bool asked = false;

  Status wait() const {
    return stream ? await(mark, [&] { return stream->run_until(commands); }) : success;
  }
};

void Stream::add(std::function<Status()> command) {
  const std::scoped_lock lock(mutex);
  commands.push_back(std::move(command));
}

std::uint64_t Stream::commands_added() {
  const std::scoped_lock lock(mutex);
  return commands_run + commands.size();
}

Status Stream::run_until(std::uint64_t count) {
  const std::scoped_lock lock(mutex);
  Status status = context->sticky;
  for (; commands_run < count; ++commands_run) {
    if (status == success) status = context->fail(commands.front()());
    commands.pop_front();
  }
  return status;
}

Status Stream::finish() { return Event{this, commands_added(), end_of(this)}.wait(); }

extern "C" {

Status cuStreamCreate(Stream** stream, unsigned /*flags*/) {
  return in_context(__func__, [&](Context& context) {
    // Its events may outlive it.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    *stream = &lasting<std::deque<Stream>>().emplace_back();
    (*stream)->context = &context;
    record("live queue");
    return success;
  });
}

Status cuStreamDestroy_v2(Stream* stream) {
  return in_context(__func__, [&](Context&) {
    record("live queue", -1);
    return stream ? success : invalid_handle;
  });
}

Status cuStreamSynchronize(Stream* stream) {
  return in_context(__func__, [&](Context&) { return stream->finish(); });
}

Status cuStreamQuery(Stream* stream) {
  return in_context(__func__, [&](Context&) {
    const std::scoped_lock lock(stream->mutex);
    return stream->commands.empty() ? success : not_ready;
  });
}

Status cuEventCreate(Event** event, unsigned /*flags*/) {
  return in_context(__func__, [&](Context&) {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    // A failed context destroys none, which the leak check must not hold against the program.
    *event = &lasting<std::deque<Event>>().emplace_back();
    record("live event");
    return success;
  });
}

Status cuEventDestroy_v2(Event* event) {
  return in_context(__func__, [&](Context&) {
    record("live event", -1);
    return event ? success : invalid_handle;
  });
}

Status cuEventRecord(Event* event, Stream* stream) {
  return in_context(__func__, [&](Context& context) {
    if (stream->context != &context) return invalid_handle;
    *event = {stream, stream->commands_added(), end_of(stream)};
    return success;
  });
}

Status cuEventSynchronize(Event* event) {
  return in_context(__func__, [&](Context&) { return event->wait(); });
}

// Is not ready the first time, and waits the second.
Status cuEventQuery(Event* event) {
  return in_context(__func__, [&](Context&) {
    return std::exchange(event->asked, true) ? event->wait() : not_ready;
  });
}
}

}  // namespace layer::cuda
