#include "ledger.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <span>
#include <stdexcept>
#include <unordered_map>

#include "config.hpp"

namespace layer {
namespace {

constexpr std::size_t line_length = 64;

std::span<char> map_file(const std::string& path) {
  const auto size = std::filesystem::file_size(path);
  const int file = open(path.c_str(), O_RDWR);
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (start == MAP_FAILED) throw std::runtime_error("cannot map " + path);
  return {static_cast<char*>(start), size};
}

struct Counter {
  std::size_t offset = 0;
  std::int64_t value = 0;
};

struct Ledger {
  std::mutex mutex;
  std::span<char> text = map_file(config().ledger);
  std::unordered_map<std::string, Counter> counters;
};

}  // namespace

void record(const std::string& name, std::int64_t amount) {
  auto& ledger = lasting<Ledger>();
  const std::scoped_lock lock(ledger.mutex);
  const Counter fresh{.offset = ledger.counters.size() * line_length};
  Counter& counter = ledger.counters.try_emplace(name, fresh).first->second;
  if (counter.offset + line_length > ledger.text.size()) throw std::length_error("full ledger");
  counter.value += amount;
  std::string line = name + ' ' + std::to_string(counter.value);
  line.resize(line_length - 1, ' ');
  std::ranges::copy(line + '\n', &ledger.text[counter.offset]);
}

}  // namespace layer
