// A step of the build: write_manual MANUAL_PAGE BASH_COMPLETION

#include <cstdlib>
#include <fstream>

#include "manual/manual.hpp"

namespace {

bool write_file(const char* path, const std::string& text) {
  return static_cast<bool>(std::ofstream(path) << text << std::flush);
}

}  // namespace

int main(int count, char** arguments) {
  using namespace pcie_bandwidth::manual;
  const bool written = count == 3 && write_file(arguments[1], manual_page()) &&
                       write_file(arguments[2], bash_completion());
  return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
