#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "commands/report/later_runs.hpp"
#include "formats/timestamp.hpp"

namespace pcie_bandwidth::commands {
namespace {

using Time = std::chrono::sys_seconds;

template <typename Value>
void fill(std::optional<Value>& newer, const std::optional<Value>& older) {
  if (!newer) newer = older;
}

void fill_identity(FleetGpu& newer, const FleetGpu& older) {
  if (!newer.index && older.index) newer.model = older.model;
  fill(newer.index, older.index);
  fill(newer.uuid, older.uuid);
  fill(newer.serial, older.serial);
  fill(newer.slot, older.slot);
  fill(newer.vbios, older.vbios);
  fill(newer.part_number, older.part_number);
}

void fill_figures(FleetGpu& newer, const FleetGpu& older) {
  fill(newer.latency, older.latency);
  if (!newer.link_under_load && older.link_under_load) {
    newer.link = older.link;
    newer.link_under_load = true;
  }
  for (const Direction direction : both_directions) {
    auto& rate = rate_in(newer, direction);
    const auto& old_rate = rate_in(older, direction);
    if (old_rate && (!rate || plainness(*old_rate) > plainness(*rate))) rate = old_rate;
  }
}

// What is known of one slot.
struct Slot {
  // As the newest run that was allowed to see it shows it.
  enum class State { unknown, offered, absent, vanished, moved };

  FleetGpu gpu;
  State state = State::unknown;
  std::optional<std::string> card;
  std::optional<Time> last_offered;
  std::optional<Time> graded;    // when its present card last got a verdict
  std::optional<Time> measured;  // or any figure
};

// Takes a machine's runs from the newest on. No slot is forgotten because a newer run lacks it.
class Merger {
 public:
  explicit Merger(const RunDigest& newest) {
    host_.name = newest.host.name;
    host_.time = newest.host.time;
  }

  void add(const RunDigest& run) {
    add_facts(run.host);
    const bool overlaps = std::ranges::any_of(run.host.gpus, [&](const FleetGpu& gpu) {
      const auto known = positions_.find(place_of(gpu));
      return gpu.index && known != positions_.end() && slots_[known->second].last_offered;
    });
    for (std::size_t position = 0; position < run.sightings.size(); ++position) {
      add_gpu(run, run.host.gpus[position], run.sightings[position], overlaps);
    }
    unchosen_.insert(run.unchosen_gpus.begin(), run.unchosen_gpus.end());
    for (const HostFinding& finding : run.host.findings) {
      if (!later_.clear(run, finding)) {
        add_finding(host_, finding);
      } else if (finding.places.empty() && finding.severity == Severity::fail) {
        past_host_failures_.push_back(&finding);
      }
    }
    // One that failed may not have got as far as listing them.
    saw_no_card_ |= run.host.complete && run.host.findings.empty() && run.unchosen_gpus.empty() &&
                    std::ranges::count(run.host.gpus, GpuKind::discrete, &FleetGpu::kind) == 0;
    add_verdict(run);
    for (const FleetFigure& figure : run.host.figures) {
      if (later_.overrule(run, figure.places, Verdict::pass) || is_of_old_card(run, figure))
        continue;
      if (figures_.emplace(figure.name, figure.places).second) host_.figures.push_back(figure);
    }
    later_.add(run);
  }

  FleetHost host() && {
    std::erase_if(slots_, [&](const Slot& slot) {
      return slot.state == Slot::State::moved &&
             !has_finding(slot, [](FindingCode) { return true; });
    });
    keep_host_failures();
    count_gpus();
    date_results();
    for (Slot& slot : slots_) {
      warn_if_gone(slot);
      host_.gpus.push_back(std::move(slot.gpu));
    }
    return std::move(host_);
  }

 private:
  void add_facts(const FleetHost& run) {
    host_.files.push_back(run.files.front());
    fill(host_.cpu, run.cpu);
    fill(host_.kernel, run.kernel);
    fill(host_.driver, run.driver);
    fill(host_.model, run.model);
    fill(host_.board, run.board);
    fill(host_.bios, run.bios);
    fill(host_.gpu_count, run.gpu_count);
    if (std::ranges::count(host_.commands, run.commands.front()) > 0) return;
    host_.commands.push_back(run.commands.front());
    host_.complete = host_.complete && run.complete;
  }

  bool is_of_old_card(const RunDigest& run, const FleetFigure& figure) const {
    for (std::size_t position = 0; position < run.sightings.size(); ++position) {
      const auto& card = run.sightings[position].card;
      const Place place = place_of(run.host.gpus[position]);
      if (card && std::ranges::count(figure.places, place) > 0 &&
          card != slots_[positions_.at(place)].card) {
        return true;
      }
    }
    return false;
  }

  // Only where the run's GPUs and findings do not account for it.
  void add_verdict(const RunDigest& run) {
    std::optional<Verdict> explained;
    for (const FleetGpu& gpu : run.host.gpus) explained = std::max(explained, gpu.verdict);
    for (const Finding& alarm : run.host.findings)
      explained = std::max(explained, {verdict_for(alarm)});
    if (run.host.verdict > explained && !later_.overrule(run, {}, *run.host.verdict)) {
      host_.verdict = std::max(host_.verdict, run.host.verdict);
    }
  }

  void add_gpu(const RunDigest& run, const FleetGpu& gpu, const Sighting& sighting, bool overlaps) {
    const bool is_newest = host_.files.size() == 1;
    const Place place = place_of(gpu);
    if (is_newest || !positions_.contains(place)) {
      positions_[place] = slots_.size();
      Slot& slot = slots_.emplace_back(Slot{.gpu = gpu});
      slot.gpu.verdict.reset();
      if (!is_newest) slot.state = fate_of(gpu, sighting, overlaps);
    }
    Slot& slot = slots_[positions_.at(place)];
    if (slot.state == Slot::State::unknown && !sighting.hidden) {
      slot.state = gpu.index ? Slot::State::offered : Slot::State::absent;
    }
    fill(slot.card, sighting.card);
    if (sighting.card) cards_.insert(*sighting.card);
    // A fault stays with its slot, but nothing good is known of a card from the one before it.
    const bool replaced = sighting.card && sighting.card != slot.card;
    const bool stands = !later_.overrule(run, {place}, gpu.verdict.value_or(Verdict::pass));
    if (stands && (!replaced || gpu.verdict > Verdict::pass)) {
      slot.gpu.verdict = std::max(slot.gpu.verdict, gpu.verdict);
      if (sighting.ungraded_because) host_.ungraded_because.push_back(*sighting.ungraded_because);
    }
    if (gpu.index) fill(slot.last_offered, {run.host.time});
    if (replaced) return;
    fill_identity(slot.gpu, gpu);
    if (!later_.overrule(run, {place}, Verdict::pass)) fill_figures(slot.gpu, gpu);
    if (!sighting.coverage || moves_no_data(run.host.commands.front())) return;
    fill(slot.measured, {run.host.time});
    if (gpu.verdict) fill(slot.graded, {run.host.time});
  }

  // Of a card that no newer run lists. One that saw none of its neighbours had another view of the
  // machine, as a container has, and tells nothing about it, unless it saw no card at all.
  Slot::State fate_of(const FleetGpu& gpu, const Sighting& sighting, bool overlaps) const {
    if (gpu.kind == GpuKind::cpu || (sighting.card && cards_.contains(*sighting.card))) {
      return Slot::State::moved;
    }
    const bool vanished = gpu.index && (overlaps || saw_no_card_) && !unchosen_.contains(gpu.pci);
    return vanished ? Slot::State::vanished : Slot::State::unknown;
  }

  bool has_finding(const Slot& slot, const auto& fits) const {
    return std::ranges::any_of(host_.findings, [&](const HostFinding& finding) {
      return fits(finding.code) && concerns(finding, slot.gpu);
    });
  }

  // A failure of the whole machine voids every earlier pass, so a run of some GPUs does not end it.
  void keep_host_failures() {
    for (const HostFinding* failure : past_host_failures_) {
      const bool stands = std::ranges::any_of(slots_, [&](const Slot& slot) {
        const bool may_be_there =
            slot.state == Slot::State::offered || slot.state == Slot::State::unknown;
        return may_be_there && slot.graded && slot.graded <= failure->time;
      });
      if (stands) add_finding(host_, *failure);
    }
  }

  void count_gpus() {
    unsigned offered = 0;
    unsigned graded = 0;
    bool any_graded = host_.verdict.has_value();
    for (const Slot& slot : slots_) {
      any_graded |= slot.gpu.verdict.has_value();
      if (slot.state != Slot::State::offered) continue;
      offered += slot.gpu.kind == GpuKind::discrete ? 1 : 0;
      graded += slot.gpu.verdict ? 1 : 0;
    }
    // Containers each count their own.
    if (host_.gpu_count > 0U) host_.gpu_count = std::max(*host_.gpu_count, offered);
    if (const unsigned count = host_.gpu_count.value_or(0); any_graded && graded < count) {
      host_.ungraded_because.push_back(
          fmt::format("No run gives a verdict on {} of its {} GPUs.", count - graded, count));
    }
  }

  // A newer `topology` does not make an old `check` any fresher.
  void date_results() {
    host_.measured = host_.time;
    for (const Slot& slot : slots_) {
      host_.measured =
          std::min(host_.measured, slot.graded.value_or(slot.measured.value_or(host_.time)));
    }
  }

  void warn_if_gone(const Slot& slot) {
    const bool gone = slot.state == Slot::State::absent || slot.state == Slot::State::vanished;
    const auto says_so = [](FindingCode code) {
      return code == FindingCode::gpu_missing || code == FindingCode::gpu_lost;
    };
    if (!gone || !slot.last_offered || slot.gpu.kind != GpuKind::discrete ||
        has_finding(slot, says_so)) {
      return;
    }
    const std::string where = slot.gpu.pci ? " at " + to_string(*slot.gpu.pci) : "";
    host_.findings.push_back(
        {{.code = FindingCode::gpu_missing,
          .severity = Severity::warn,
          .device = slot.gpu.pci,
          .message = fmt::format("The {}{} was there on {}, but a later run lacks it.",
                                 slot.gpu.model, where, formats::utc_text(*slot.last_offered)),
          .action = "Look for the card in `lspci` and in the kernel's log. If it was taken out on "
                    "purpose, delete the older runs."},
         {place_of(slot.gpu)},
         host_.time});
  }

  FleetHost host_;
  std::vector<Slot> slots_;
  std::map<Place, std::size_t> positions_;
  std::set<std::string> cards_;
  std::set<std::optional<PciAddress>> unchosen_;
  std::set<std::pair<std::string, std::vector<Place>>> figures_;
  std::vector<const HostFinding*> past_host_failures_;
  bool saw_no_card_ = false;
  LaterRuns later_;
};

}  // namespace

FleetHost merge_runs(const History& runs) {
  Merger merger(*runs.front());
  for (const RunDigest* run : runs) merger.add(*run);
  return std::move(merger).host();
}

}  // namespace pcie_bandwidth::commands
