#include "formats/view/svg.hpp"

namespace pcie_bandwidth::formats::view {

// The series take the hues of Okabe and Ito, which colour-blind readers can tell apart.
constexpr std::string_view style_sheet = R"css(
:root { color-scheme: light dark;
  --paper: #fff; --ink: #1b1f24; --quiet: #57606a; --rule: #d8dde3; --panel: #f5f7f9;
  --good: #146c2e; --warn: #855a00; --bad: #b81d24;
  --s0: #0072b2; --s1: #c45100; --s2: #008561; --s3: #aa4c88; --s4: #9c6d00; --s5: #2b7ba6 }
@media (prefers-color-scheme: dark) { :root {
  --paper: #12161b; --ink: #e6eaef; --quiet: #a0aab5; --rule: #343c46; --panel: #1b2128;
  --good: #5fd07f; --warn: #e8b84a; --bad: #ff8580;
  --s0: #4aa8e8; --s1: #f58b45; --s2: #3cc79f; --s3: #e095c3; --s4: #e8c84a; --s5: #a5d8f5 } }
* { box-sizing: border-box }
body { max-width: 62rem; margin: 0 auto; padding: 1rem 1rem 3rem; overflow-wrap: anywhere;
  background: var(--paper); color: var(--ink); font: 15px/1.5 system-ui, sans-serif }
h1 { font-size: 1.45rem; line-height: 1.25; margin: .5rem 0 1rem }
h1 small { display: block; color: var(--quiet); font-size: .9rem; font-weight: 400 }
h2 { font-size: 1.1rem; margin: 2rem 0 .5rem; border-bottom: 1px solid var(--rule) }
.quiet { color: var(--quiet) } .strong, .good, .warn, .bad { font-weight: 600 }
.good { color: var(--good) } .warn { color: var(--warn) } .bad { color: var(--bad) }
.notice { margin: .75rem 0; padding: .5rem .9rem; border-left: 5px solid; border-radius: 4px;
  background: var(--panel); font-weight: 400 }
.notice p { margin: .2rem 0; color: var(--ink) }
.notice header { font-weight: 600 } .notice header span { color: var(--ink) }
.notice header b { margin-right: .3rem; padding: 0 .4rem; border: 1.5px solid; border-radius: 4px }
.conclusion .notice header { font-size: 1.15rem }
details { border-bottom: 1px solid var(--rule) } summary { padding: .35rem 0; cursor: pointer }
summary b { display: inline-block; min-width: 3rem } summary span { font-weight: 600 }
summary small { margin-left: .4rem; color: var(--quiet) }
dl { display: grid; grid-template-columns: fit-content(40%) 1fr; gap: .1rem 1rem }
dt { color: var(--quiet); overflow-wrap: normal } dd { margin: 0 }
pre { padding: .6rem .9rem; border-radius: 4px; background: var(--panel); overflow-x: auto }
/* A shadow at the edge shows that there is more of a table; at its end the paper covers it. */
.scroll { margin: 1rem 0; overflow-x: auto;
  background: linear-gradient(var(--paper), var(--paper)) right / 1rem 100% no-repeat local,
    linear-gradient(to left, #8886, transparent) right / .6rem 100% no-repeat scroll }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .6rem; text-align: left; white-space: nowrap }
th { border-bottom: 2px solid var(--rule); color: var(--quiet); font-weight: 600;
  white-space: normal; overflow-wrap: normal; vertical-align: bottom }
tbody tr:nth-child(even) { background: #8881 }
tr.group td { border-top: 1px solid var(--quiet) }
.number { text-align: right } td.prose { min-width: 11rem; white-space: normal }
td.meter { width: 12rem; min-width: 3rem }
@media (max-width: 34rem) { table, pre, .tree { font-size: 12.5px } th, td { padding: .2rem .3rem } }
td.meter div { height: .7rem; background: var(--s0); print-color-adjust: exact }
.tree, .tree ul { margin: 0; padding: 0; list-style: none } .tree { margin: 1rem 0 }
.tree span { white-space: pre-wrap }
.tree ul li { position: relative; margin-left: .4rem; padding-left: 1rem;
  border-left: 1px solid var(--quiet) }
.tree ul li:last-child { border-left-color: transparent }
.tree ul li::before { content: ""; position: absolute; left: -1px; width: .75rem; height: .8rem;
  border: solid var(--quiet); border-width: 0 0 1px 1px }
.figures { display: grid; gap: 1.5rem 2.5rem; margin: 1.5rem 0;
  grid-template-columns: repeat(auto-fit, minmax(min(100%, 24rem), 1fr)) }
figure { max-width: 36rem; margin: 0; break-inside: avoid } figcaption { font-weight: 600 }
figure > svg { display: block; width: 100% }
.legend { display: flex; flex-wrap: wrap; gap: 0 1rem; margin: 0; padding: 0; list-style: none;
  font-size: .87rem }
.legend svg { width: 26px; height: 12px; margin-right: .35rem; overflow: visible }
text { fill: var(--ink); font-size: 12px; dominant-baseline: central }
.middle { text-anchor: middle } .end { text-anchor: end } .small { font-size: 9.5px }
.tick, .axis { fill: var(--quiet) } .event { fill: var(--bad); font-weight: 700 }
.grid { stroke: var(--rule) } .level { stroke: var(--ink); stroke-width: 1.5; stroke-dasharray: 2 2 }
.s0 { color: var(--s0) } .s1 { color: var(--s1) } .s2 { color: var(--s2) }
.s3 { color: var(--s3) } .s4 { color: var(--s4) } .s5 { color: var(--s5) }
.line, .mark, .bar, .band { stroke: currentColor; fill: currentColor; stroke-linejoin: round }
.line { fill: none; stroke-width: 1.8 } .band { fill-opacity: .25; stroke-opacity: .4 }
.line.s1 { stroke-dasharray: 6 3 } .line.s2 { stroke-dasharray: 9 3 2 3 }
.line.s3 { stroke-dasharray: 3 3 } .line.s4 { stroke-dasharray: 12 4 }
.line.s5 { stroke-dasharray: 1 3 }
.mark.s1, .mark.s3 { fill: var(--paper); stroke-width: 1.4 }
.bar.s1 { fill-opacity: .25 } .bar.s2 { fill-opacity: .55; stroke-dasharray: 3 2 }
.heat { fill: var(--s0); stroke: var(--rule) }
)css";

}  // namespace pcie_bandwidth::formats::view
