#include "topology/pci_config.hpp"

#include <cstring>

#include "fuzz.hpp"

using namespace pcie_bandwidth;
using namespace pcie_bandwidth::topology;

namespace {

PciConfig parse(std::string_view space) {
  constexpr unsigned most_reads = 1000;
  unsigned reads = 0;
  return parse_config([&](unsigned offset) -> std::optional<std::uint32_t> {
    require(offset % 4 == 0 && ++reads < most_reads);
    std::uint32_t word = 0;
    if (offset + sizeof word > space.size()) return std::nullopt;
    std::memcpy(&word, &space[offset], sizeof word);
    return word;
  });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view space = text_of(data, size);
  const PciConfig whole = parse(space);
  for (const auto& bytes : {whole.payload, whole.payload_limit, whole.read_request}) {
    require(!bytes || (bytes >= 128_B && bytes <= 4_KiB));
  }
  require(rate_of({whole.target_generation.value_or(1), 1}).has_value());

  // A short read makes facts unknown, and changes none.
  require(parse(space.substr(0, 64)) == PciConfig{});
  const PciConfig part = parse(space.substr(0, size / 2));
  const auto agrees = [&](auto fact) { return !(part.*fact) || part.*fact == whole.*fact; };
  require(agrees(&PciConfig::payload) && agrees(&PciConfig::target_generation) &&
          agrees(&PciConfig::aspm) && agrees(&PciConfig::acs_redirects));
  return 0;
}
