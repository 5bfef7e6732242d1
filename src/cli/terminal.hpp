#pragma once

#include <chrono>
#include <string_view>

#include "formats/format.hpp"

namespace pcie_bandwidth::cli {

bool standard_output_is_terminal();
formats::Style style_of_standard_output();

// Throws CannotProceed if it cannot all be written.
void print(std::string_view text);

// One line on standard error, after the program's name.
void complain(std::string_view message);

// A line on standard error that rewrites itself. Only terminals get it, and only for long work.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { erase(); }

  void show(std::string_view activity, double done);
  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  bool enabled_;
  bool visible_ = false;
  Clock::time_point next_draw_;
  // The last moment at which nothing was done yet, since setting up says nothing of the pace.
  Clock::time_point started_ = Clock::now();
};

}  // namespace pcie_bandwidth::cli
