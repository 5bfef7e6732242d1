// Whatever is accepted as a saved run must show in every format, and save again without change.

#include "commands/saved_run.hpp"

#include <algorithm>
#include <array>
#include <random>

#include "commands/run_document.hpp"
#include "fuzz.hpp"
#include "model/errors.hpp"

using namespace pcie_bandwidth;
using namespace pcie_bandwidth::formats;
using commands::parse_run;
using commands::RunDocument;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Run run;
  try {
    run = parse_run(text_of(data, size));
  } catch (const BadRequest&) {
    return 0;
  }
  for (const Format& format : format_table()) render(RunDocument(run), format.name);
  const std::string saved = render(RunDocument(run), "json");
  require(render(RunDocument(parse_run(saved)), "json") == saved);
  return 0;
}

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

// Random bytes seldom leave JSON valid, so most mutations give one number an extreme value.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  static constexpr std::array extremes{"0",
                                       "1",
                                       "-1",
                                       "null",
                                       "1e308",
                                       "1e-308",
                                       "2147483647",
                                       "4294967295",
                                       "9223372036854775807",
                                       "18446744073709551615"};
  std::mt19937 random(seed);
  std::string text(text_of(data, size));
  const auto start =
      text.find_first_of("0123456789", text.find_first_of(":[,", random() % (size + 1)));
  if (start == std::string::npos || random() % 4 == 0) return LLVMFuzzerMutate(data, size, room);
  text.replace(start, text.find_first_not_of("0123456789.e+-", start) - start,
               extremes.at(random() % extremes.size()));
  text.resize(std::min(text.size(), room));
  std::ranges::copy(text, data);
  return text.size();
}
