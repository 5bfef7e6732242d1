#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "model/document.hpp"

namespace pcie_bandwidth::formats::junit {

enum class Status { passed, skipped, failed };

struct TestCase {
  std::string name;
  Status status = Status::passed;
  std::string message;             // why it did not pass
  std::vector<std::string> lines;  // all that was seen
};

// One machine.
struct Suite {
  std::string host;
  Command command = Command::measure;
  std::chrono::sys_seconds time{};
  std::vector<TestCase> cases;
  std::vector<std::string> notes;
};

std::vector<Suite> suites_of(const Run& run);
std::vector<Suite> suites_of(const Fleet& fleet);
std::vector<Suite> suites_of(const Comparison& comparison);

}  // namespace pcie_bandwidth::formats::junit
