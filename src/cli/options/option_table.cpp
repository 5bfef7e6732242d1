#include "cli/options/option_table.hpp"

#include <algorithm>

#include "cli/options/choices.hpp"
#include "cli/options/lists.hpp"
#include "cli/options/quantities.hpp"
#include "model/errors.hpp"

namespace pcie_bandwidth::cli {
namespace {

using enum Command;
using enum ValueKind;
using Text = std::string_view;

constexpr unsigned most_iterations = 1'000'000;
constexpr unsigned most_sizes = 64;

const std::vector measuring{measure, check, matrix, contention, soak, latency, tune};
const std::vector looking{measure, topology, check, matrix, contention, soak, latency, tune};
const std::vector sized{measure, check, matrix, contention, soak};
const std::vector grading{check, soak};
const std::vector every{measure, topology, check, matrix,          contention,
                        soak,    latency,  tune,  Command::report, compare};

template <NamedEnum Enum>
std::vector<Text> all_names() {
  constexpr auto names = names_of(Enum{});
  return {names.begin(), names.end()};
}

std::filesystem::path parse_path(Text text) {
  if (text.empty()) throw BadRequest("the path is empty");
  return text;
}

void choose_gpus(Options& to, Text text) {
  to.request.all_gpus = split_list(text) == std::vector<std::string>{"all"};
  if (!to.request.all_gpus) to.request.gpus = parse_gpus(text);
}

// clang-format off
const std::vector<OptionSpec> table{
  {{"-g", "--gpus", "--gpu_list"}, list, "LIST",
   "GPUs to use: indexes, ranges (0-3), PCI addresses, or all.",
   "the first for the main run, latency and tune; otherwise all", looking, {"all"}, choose_gpus},
  {{"-c", "--cores"}, list, "LIST",
   "One CPU per GPU, paired by position. In matrix, the CPUs to try with every GPU.",
   "an allowed core near each GPU", measuring, {},
   [](Options& to, Text text) { to.request.cores = parse_ids<CoreId>(text); }},
  {{"-i", "--iterations"}, single, "N", "Timed samples per result, up to a million.", "10",
   {measure, check, matrix, contention, latency}, {},
   [](Options& to, Text text) { to.request.iterations = parse_number(text, 1, most_iterations); }},
  {{"-p", "--pinned"}, list, "1|0|both", "Pinned (1) or pageable (0) host memory.", "1",
   {measure}, {"1", "0", "both"},
   [](Options& to, Text text) { to.request.memories = parse_memories(text); }},
  {{"-s", "--sizes"}, single, "N", "How many sizes, each double the last.", "2", {measure}, {},
   [](Options& to, Text text) { to.request.size_count = parse_number(text, 1, most_sizes); }},
  {{"--min-size"}, single, "SIZE",
   "The first size of the main run; elsewhere, the least that the command may choose. "
   "Sizes are binary: 4K is 4096.", "256MiB for the main run", sized, {},
   [](Options& to, Text text) { to.request.min_size = parse_size(text); }},
  {{"--max-size"}, single, "SIZE",
   "The last size of the main run, in place of -s; elsewhere, the most that the command may "
   "choose.", "", sized, {},
   [](Options& to, Text text) { to.request.max_size = parse_size(text); }},
  {{"-d", "--direction"}, list, "LIST",
   "h2d (host to GPU), d2h, bidir (both at once; main run and soak only), or all.",
   "h2d for the main run", {measure, matrix, contention, soak}, {"h2d", "d2h", "bidir", "all"},
   [](Options& to, Text text) { to.request.flows = parse_flows(text, to.request.command); }},
  {{"--engine"}, list, "LIST",
   "dma (the driver's copy) or kernel (a kernel that reads or writes host memory in place).",
   "dma", {measure}, {"dma", "kernel"},
   [](Options& to, Text text) { to.request.engines = parse_engines(text); }},
  {{"--memory-node"}, list, "LIST", "NUMA node of each GPU's host buffer.", "the core's node",
   {measure, check, contention, soak, latency}, {},
   [](Options& to, Text text) { to.request.memory_nodes = parse_ids<NodeId>(text); }},
  {{"--pinning"}, single, "own|driver",
   "Pin pages that this program placed, or let the driver allocate them.",
   "own, or driver where that is refused", measuring, all_names<Pinning>(),
   [](Options& to, Text text) { to.request.pinning = parse_name<Pinning>(text); }},
  {{"--api"}, single, "auto|opencl|cuda",
   "What drives the GPUs. auto is OpenCL, and CUDA for the NVIDIA cards that OpenCL lacks.",
   "auto", looking, {"auto", "opencl", "cuda"},
   [](Options& to, Text text) { to.request.api = parse_api(text); }},
  {{"--no-verify"}, none, "", "Skip the data check.", "",
   {measure, matrix, contention, soak, latency}, {},
   [](Options& to, Text) { to.request.verify = false; }},
  {{"--timeout"}, single, "TIME", "Give a GPU up after this long without progress.", "30s",
   looking, {}, [](Options& to, Text text) { to.request.timeout = parse_time(text); }},
  {{"--duration"}, single, "TIME", "Length of the soak, such as 90s, 5m or 2h.", "1m", {soak}, {},
   [](Options& to, Text text) { to.request.duration = parse_time(text); }},
  {{"--expect-gpus"}, single, "N", "Fail with fewer GPUs than this.", "", grading, {},
   [](Options& to, Text text) {
     to.request.expectations.gpu_count = parse_number(text, 1, longest_list);
   }},
  {{"--expect-link"}, list, "LIST",
   "The link to demand (4x16 is Gen4 with 16 lanes): one for all, or one per GPU.",
   "what both ends support", grading, {},
   [](Options& to, Text text) { to.request.expectations.links = parse_links(text); }},
  {{"--min-rate"}, list, "LIST", "The GB/s to demand: one for all, or one per GPU.",
   "a share of the link's rate", grading, {},
   [](Options& to, Text text) {
     to.request.expectations.min_rates = parse_rates(text, to.request.gpus.size());
   }},
  {{"--strict"}, none, "", "Exit 1 on the verdicts warn and ungraded too.", "", grading, {},
   [](Options& to, Text) { to.request.expectations.strict = true; }},
  {{"--allow"}, list, "CODES", "Make these findings mere info.", "", measuring,
   all_names<FindingCode>(),
   [](Options& to, Text text) { to.request.expectations.allowed = parse_finding_codes(text); }},
  {{"--skip-busy"}, none, "", "Leave alone a GPU on which another process is computing.", "",
   measuring, {}, [](Options& to, Text) { to.request.skip_busy = true; }},
  {{"--tolerance"}, single, "PERCENT", "The change in a rate that still counts as the same.", "5%",
   {compare}, {}, [](Options& to, Text text) { to.tolerance = parse_percentage(text); }},
  {{"-f", "--format"}, single, "FORMAT",
   "What standard output holds: table, json, csv, legacy, markdown, html, junit or prometheus.",
   "PCIEBW_FORMAT, or else table", every, all_names<formats::Format>(),
   [](Options& to, Text text) { to.format = parse_name<formats::Format>(text); }},
  {{"-o", "--output"}, file, "FILE",
   "Also write FILE, in the format that its extension names: .json, .csv, .md, .html, .xml "
   "(JUnit) or .prom. May repeat. %h stands for the host name.", "", every, {},
   [](Options& to, Text text) { to.outputs.push_back(parse_output(text)); }},
  {{"--sysfs"}, directory, "DIR", "Take every PCI fact from this copy of sysfs.", "/sys", looking,
   {}, [](Options& to, Text text) { to.sysfs = parse_path(text); }},
  {{"--hwloc-xml"}, file, "FILE", "Describe the machine in this lstopo export.", "", {topology},
   {}, [](Options& to, Text text) { to.hwloc_xml = parse_path(text); }},
  {{"-h", "-?", "--help"}, none, "", "Show an overview, or the options of the command.", "", every},
  {{"--help-all"}, none, "", "Show every command and option.", "", every},
  {{"--version"}, none, "", "Show the version.", "", every},
};
// clang-format on

}  // namespace

bool takes(Command command, const OptionSpec& option) {
  return std::ranges::count(option.commands, command) == 1;
}

std::string_view long_name(const OptionSpec& option) {
  return *std::ranges::find_if(option.names, [](Text name) { return name.starts_with("--"); });
}

std::span<const OptionSpec> option_table() { return table; }

}  // namespace pcie_bandwidth::cli
