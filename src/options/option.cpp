#include "options/option.hpp"
#include <fmt/core.h>
#include <algorithm>
#include "options/choices.hpp"
#include "options/lists.hpp"
#include "options/quantities.hpp"
#include "options/suggestions.hpp"

namespace pcie_bandwidth::options {
namespace {

using Text = std::string_view;

constexpr unsigned most_iterations = 1'000'000;

template <NamedEnum Enum>
std::vector<Text> all_names() {
  constexpr auto names = names_of(Enum{});
  return {names.begin(), names.end()};
}

void choose_gpus(Options& to, Text text) {
  to.request.all_gpus = is_only(text, "all");
  if (!to.request.all_gpus) to.request.gpus = parse_gpus(text);
}

void expect_links(Options& to, Text text) {
  Expectations& expected = to.request.expectations;
  expected.card_link = is_only(text, "card");
  if (!expected.card_link) expected.links = parse_links(text);
}

}  // namespace

std::string_view long_name(const OptionSpec& option) {
  return *std::ranges::find_if(option.names, [](Text name) { return name.starts_with("--"); });
}

// clang-format off
std::span<const OptionSpec> shared_options() {
  using enum ValueKind;
  static const std::vector<OptionSpec> table{
  {{"-g", "--gpus", "--gpu_list"}, list, "LIST",
   "GPUs to use: indexes, ranges (0-3), PCI addresses, UUIDs (GPU-1a2b...), or all.",
   "the first for the main run, latency and tune; otherwise all", {"all"}, choose_gpus},
  {{"-c", "--cores"}, list, "LIST",
   "One CPU per GPU, paired by position. In matrix, the CPUs to try with every GPU, or all.",
   "an allowed core near each GPU", {},
   [](Options& to, Text text) { to.request.cores = parse_ids<CoreId>(text); }},
  {{"-i", "--iterations"}, single, "N", "Timed samples per result, up to a million.", "10", {},
   [](Options& to, Text text) { to.request.iterations = parse_number(text, 1, most_iterations); }},
  {{"--min-size"}, single, "SIZE",
   "The first size of the main run; elsewhere, the least that the command may choose. "
   "Sizes are binary: 4K is 4096.", "256MiB for the main run", {},
   [](Options& to, Text text) { to.request.min_size = parse_size(text); }},
  {{"--max-size"}, single, "SIZE",
   "The last size of the main run, in place of -s; elsewhere, the most that the command may "
   "choose.", "", {},
   [](Options& to, Text text) { to.request.max_size = parse_size(text); }},
  {{"-d", "--direction"}, list, "LIST",
   "h2d (host to GPU), d2h, bidir (both at once; main run and soak only), or all.",
   "h2d for the main run", {"h2d", "d2h", "all"},
   [](Options& to, Text text) { to.request.flows = parse_flows(text, {Flow::h2d, Flow::d2h}); }},
  {{"--memory-node"}, list, "LIST", "NUMA node of each GPU's host buffer.", "the core's node", {},
   [](Options& to, Text text) { to.request.memory_nodes = parse_ids<NodeId>(text); }},
  {{"--pinning"}, single, "own|driver",
   "Pin pages that this program placed, or let the driver allocate them.",
   "own, or driver where that is refused", all_names<Pinning>(),
   [](Options& to, Text text) { to.request.pinning = parse_name<Pinning>(text); }},
  {{"--api"}, single, "auto|opencl|cuda",
   "What drives the GPUs. auto is OpenCL, and CUDA for the NVIDIA cards that OpenCL lacks.",
   "auto", {"auto", "opencl", "cuda"},
   [](Options& to, Text text) { to.request.api = parse_api(text); }},
  {{"--no-verify"}, none, "", "Skip the data check.", "", {},
   [](Options& to, Text) { to.request.verify = false; }},
  {{"--timeout"}, single, "TIME", "Give up on a GPU after this long without progress.", "30s", {}, [](Options& to, Text text) { to.request.timeout = parse_time(text); }},
  {{"--duration"}, single, "TIME", "Length of the soak, such as 90s, 5m or 2h.", "1m", {},
   [](Options& to, Text text) { to.request.duration = parse_time(text); }},
  {{"--expect-gpus"}, single, "N", "Fail with fewer GPUs than this.", "", {},
   [](Options& to, Text text) {
     to.request.expectations.gpu_count = parse_number(text, 1, longest_list);
   }},
  {{"--expect-link"}, list, "LIST",
   "The link to demand (4x16 is Gen4 with 16 lanes): one for all, or one per GPU. card demands "
   "each card's own generation and width.",
   "what both ends support", {"card"}, expect_links},
  {{"--min-rate"}, list, "LIST", "The GB/s to demand: one for all, or one per GPU.",
   "a share of the link's rate", {},
   [](Options& to, Text text) {
     to.request.expectations.min_rates = parse_rates(text, to.request.gpus.size());
   }},
  {{"--strict"}, none, "", "Exit 1 on the verdicts warn and ungraded too.", "", {},
   [](Options& to, Text) { to.request.expectations.strict = true; }},
  {{"--allow"}, list, "CODES", "Lower these findings to INFO.", "",
   all_names<FindingCode>(),
   [](Options& to, Text text) { to.request.expectations.allowed = parse_finding_codes(text); }},
  {{"--skip-busy"}, none, "", "Skip a GPU on which another process is computing.", "", {}, [](Options& to, Text) { to.request.skip_busy = true; }},
  {{"--sysfs"}, directory, "DIR", "Take every PCI fact from this copy of sysfs.", "/sys",
   {}, [](Options& to, Text text) { to.sysfs = parse_path(text); }},
  };
  return table;
}

std::span<const OptionSpec> universal_options() {
  using enum ValueKind;
  static const std::vector<OptionSpec> table{
  {{"-f", "--format"}, single, "FORMAT",
   fmt::format("The format of standard output: {}.", series(format_names(), "or")),
   "PCIEBW_FORMAT, or else table", format_names(),
   [](Options& to, Text text) { to.format = parse_format(text); }, "", "PCIEBW_FORMAT"},
  {{"-o", "--output"}, file, "FILE",
   fmt::format("Also write FILE, in the format that its extension names: {} (.xml is JUnit). May "
               "repeat. %h stands for the host name.", series(format_extensions(), "or")), "", {},
   [](Options& to, Text text) { to.outputs.push_back(parse_output(text)); }},
  {{"--redact"}, none, "", "Leave out host names, serials, UUIDs and paths.", "", {},
   [](Options& to, Text) { to.redact = true; }},
  {{"-h", "-?", "--help"}, none, "", "Show an overview, or the options of the command."},
  {{"--help-all"}, none, "", "Show every command and option."},
  {{"--version"}, none, "", "Show the version."},
  };
  return table;
}
// clang-format on

OptionSpec variant_of(std::string_view name, std::string meaning, std::string_view by_default,
                      std::vector<std::string_view> choices,
                      void (*apply)(Options&, std::string_view value)) {
  const OptionSpec& shared = *std::ranges::find(shared_options(), name, long_name);
  return {shared.names,       shared.kind, shared.placeholder, std::move(meaning), by_default,
          std::move(choices), apply};
}

}  // namespace pcie_bandwidth::options
