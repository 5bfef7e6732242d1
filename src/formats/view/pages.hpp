#pragma once

#include "formats/view/page.hpp"
#include "model/document.hpp"

namespace pcie_bandwidth::formats::view {

Page page_of(const Run& run);
Page page_of(const Fleet& fleet);
Page page_of(const Comparison& comparison);

// What each command adds to the title, notes, findings and verdict that all runs have.
void describe_measure(Page& page, const Run& run);
void describe_topology(Page& page, const Run& run);
void describe_check(Page& page, const Run& run);
void describe_matrix(Page& page, const Run& run);
void describe_contention(Page& page, const Run& run);
void describe_soak(Page& page, const Run& run);
void describe_latency(Page& page, const Run& run);
void describe_tune(Page& page, const Run& run);

}  // namespace pcie_bandwidth::formats::view
