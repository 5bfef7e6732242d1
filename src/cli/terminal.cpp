#include "cli/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>

#include "formats/outside_text.hpp"
#include "model/environment.hpp"
#include "model/errors.hpp"
#include "model/units.hpp"

namespace pcie_bandwidth::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto quiet_start = 700ms;
constexpr auto redraw_interval = 200ms;
constexpr const char* erase_line = "\r\x1b[K";

bool is_terminal(int descriptor) {
  return isatty(descriptor) == 1 && environment_variable("TERM") != "dumb";
}

unsigned columns_of(int descriptor) {
  winsize size{};
  const bool known = ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? size.ws_col : formats::Style{}.columns;
}

}  // namespace

bool standard_output_is_terminal() { return is_terminal(STDOUT_FILENO); }

formats::Style style_of_standard_output() {
  return {is_terminal(STDOUT_FILENO) && environment_variable("NO_COLOR").empty(),
          columns_of(STDOUT_FILENO)};
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw CannotProceed(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
  }
}

void complain(std::string_view message) {
  std::fputs(fmt::format("PCIeBandwidth: {}\n", formats::printable(message)).c_str(), stderr);
}

ProgressLine::ProgressLine()
    : enabled_(is_terminal(STDERR_FILENO)), next_draw_(Clock::now() + quiet_start) {}

void ProgressLine::show(std::string_view activity, double done) {
  const auto now = Clock::now();
  if (done < 1e-9) started_ = now;
  if (!enabled_ || now < next_draw_) return;
  next_draw_ = now + redraw_interval;
  done = std::clamp(done, 0.0, 1.0);
  std::string line = fmt::format("{:3.0f}%", std::floor(done * 100));
  if (now - started_ > redraw_interval) {
    const double left = std::ceil(seconds_in(now - started_) * (1 - done) / done);
    line += fmt::format(", {} left", to_string(from_seconds(std::min(left, 1e9))));
  }
  line += fmt::format(": {}", activity);
  // A line that wraps could not be erased.
  line.resize(std::min<std::size_t>(line.size(), columns_of(STDERR_FILENO) - 1));
  std::fputs((erase_line + line).c_str(), stderr);
  visible_ = true;
}

void ProgressLine::erase() {
  if (visible_) std::fputs(erase_line, stderr);
  visible_ = false;
}

}  // namespace pcie_bandwidth::cli
