#include "diagnose/link_log.hpp"

#include <algorithm>

#include "diagnose/diagnose.hpp"
#include "diagnose/max_link_mode.hpp"
#include "diagnose/thresholds.hpp"

namespace pcie_bandwidth::diagnose {

LinkLog::LinkLog(Link before_run) : summary_(std::move(before_run)) {
  for (Hop& hop : summary_.hops) {
    watches_.push_back({.counters = hop.errors});
    for (ErrorCount& errors : hop.errors) errors.count = 0;
  }
}

void LinkLog::add(Duration since_run_began, const Link& reading, Load load) {
  summary_.watched = since_run_began;
  for (std::size_t position = 0; position < summary_.hops.size(); ++position) {
    Hop& hop = summary_.hops[position];
    Watch& watch = watches_[position];
    if (load != Load::unbroken) {
      watch.last.reset();
      watch.settled = false;
    }
    const auto now = std::ranges::find(reading.hops, hop.device, &Hop::device);
    if (now == reading.hops.end()) continue;
    add_counters(hop, watch, now->errors);
    if (load != Load::idle) add_mode(since_run_began, hop, watch, now->mode);
  }
  if (load != Load::idle) summary_.under_load = true;
}

void LinkLog::add_mode(Duration time, Hop& hop, Watch& watch, const LinkMode& mode) {
  if (watch.loaded && !rate_of(mode)) return;
  const bool fell = watch.last && is_below(mode, *watch.last);
  if (fell && watch.settled && hop.kind == HopKind::real &&
      summary_.falls.size() < threshold::falls_kept) {
    summary_.falls.push_back({time, hop.device, *watch.last, mode});
  }
  // One step down may be part of waking up; a second is not.
  if (fell || watch.last == mode) watch.settled = true;
  if (watch.last != mode) watch.last_since = time;
  watch.last = mode;

  // After a pause a link may be asleep again, which does not undo what it has reached.
  const bool stays = time - watch.last_since >= waking_time;
  if (!watch.loaded || fell || stays || rate_of(mode) > hop.rate) {
    hop.mode = mode;
    hop.rate = rate_of(mode);
  }
  watch.loaded = true;
}

void LinkLog::add_counters(Hop& hop, Watch& watch, const std::vector<ErrorCount>& counters) {
  for (const ErrorCount& now : counters) {
    const auto last = std::ranges::find_if(watch.counters, [&](const ErrorCount& known) {
      return known.device == now.device && known.kind == now.kind;
    });
    if (last == watch.counters.end()) {
      watch.counters.push_back(now);
      hop.errors.push_back({now.device, now.kind, 0});
      continue;
    }
    // A counter that went down was reset.
    hop.errors[last - watch.counters.begin()].count += now.count - std::min(now.count, last->count);
    last->count = now.count;
  }
}

Link LinkLog::summary() const {
  Link link = link_over(summary_.hops);
  link.under_load = summary_.under_load;
  link.falls = summary_.falls;
  link.watched = summary_.watched;
  return link;
}

}  // namespace pcie_bandwidth::diagnose
