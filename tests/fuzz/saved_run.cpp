// Whatever is accepted as a saved run must show in every format, and save again without change.

#include "pcie_bandwidth/report/saved_run.hpp"

#include "fuzz.hpp"
#include "pcie_bandwidth/model/errors.hpp"
#include "pcie_bandwidth/report/render.hpp"

using namespace pcie_bandwidth;
using namespace pcie_bandwidth::report;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Document run;
  try {
    run = parse_run(text_of(data, size));
  } catch (const BadRequest&) {
    return 0;
  }
  for (const std::string_view name : names_of(Format{})) render(run, *from_name<Format>(name));
  const std::string saved = render(run, Format::json);
  require(render(parse_run(saved), Format::json) == saved);
  return 0;
}
