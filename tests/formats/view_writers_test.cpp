#include <gmock/gmock.h>

#include <sstream>

#include "formats/view/layout.hpp"
#include "formats/view/svg.hpp"
#include "formats/view/writers.hpp"
#include "formats/view_samples.hpp"

namespace pcie_bandwidth::formats::samples {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::vector<std::string> in_every_format(const AnyResult& document) {
  return {render_table(document, {}), render_markdown(document), render_html(document)};
}

std::string without_colour(std::string text) {
  for (auto start = text.find('\x1b'); start != std::string::npos; start = text.find('\x1b')) {
    text.erase(start, text.find('m', start) - start + 1);
  }
  return text;
}

TEST(Wrapping, BreaksAtSpacesButKeepsANumberWithItsUnit) {
  EXPECT_THAT(view::wrapped("it moved 25.2 GB/s over Gen4 x16", 14),
              ElementsAre("it moved", "25.2 GB/s over", "Gen4 x16"));
  EXPECT_THAT(view::wrapped("0,2,4,6,8,10", 7), ElementsAre("0,2,4,", "6,8,10"));
  EXPECT_THAT(view::wrapped("", 5), ElementsAre(""));
}

TEST(Wrapping, CountsColumnsAndNeverCutsACharacter) {
  EXPECT_EQ(view::width_of("±█a"), 3U);
  EXPECT_THAT(view::wrapped("計算機一", 5), ElementsAre("計算", "機一"));
  EXPECT_THAT(view::wrapped("計算", 1), ElementsAre("計", "算"));
}

TEST(Terminal, EveryLineFitsAndEndsWithoutSpaces) {
  for (const AnyResult& document : every_kind()) {
    for (const unsigned columns : {80U, 120U}) {
      std::istringstream text(render_table(document, {.columns = columns}));
      for (std::string line; std::getline(text, line);) {
        EXPECT_LE(view::width_of(line), columns) << line;
        EXPECT_FALSE(line.ends_with(' ')) << line;
      }
    }
  }
}

TEST(Terminal, AWideTableIsCutIntoPartsThatRepeatItsKeys) {
  EXPECT_THAT(words_of(matrix_run(12)),
              HasSubstr("GPU Figure node 8 node 9 node 10 node 11 0 h2d"));
}

TEST(Terminal, ColourAddsNothingButColour) {
  for (const AnyResult& document : every_kind()) {
    const auto coloured = render_table(document, {.colour = true});
    EXPECT_THAT(coloured, HasSubstr("\x1b["));
    EXPECT_EQ(without_colour(coloured), render_table(document, {}));
  }
}

TEST(Views, ShowNotesAndIncompletenessOfEveryRun) {
  for (AnyResult& document : every_kind()) {
    std::visit([](auto& content) { content.notes = {"This is memory, not PCIe."}; }, document);
    auto* run = std::get_if<pcie_bandwidth::Run>(&document);
    if (run != nullptr) run->complete = false;
    for (const std::string& text : in_every_format(document)) {
      EXPECT_THAT(text, HasSubstr("This is memory, not PCIe."));
      EXPECT_EQ(text.find("This run is incomplete") != std::string::npos, run != nullptr);
    }
  }
}

TEST(Views, KeepHostileNamesAsText) {
  auto run = check_run();
  run.host.name = run.gpus[0].name = run.findings[0].message = "<b>a|*b*\x1b[2J\n\xff\"";
  run.notes = {"# one", "- two", "3. three"};
  EXPECT_THAT(render_table(run, {}), HasSubstr("<b>a|*b*\\x1b[2J\\n\uFFFD\""));
  EXPECT_THAT(render_markdown(run), HasSubstr("&lt;b&gt;a\\|\\*b\\*\\\\x1b\\[2J\\\\n\uFFFD\""));
  EXPECT_THAT(render_markdown(run), HasSubstr("**\\# one**\n\n**\\- two**\n\n**3\\. three**"));
  EXPECT_THAT(render_html(run), HasSubstr("&lt;b&gt;a|*b*\\x1b[2J\\n\uFFFD&quot;"));
  EXPECT_THAT(render_html(run), Not(HasSubstr("<b>a")));
  for (const std::string& text : in_every_format(run)) {
    EXPECT_EQ(text.find_first_of("\x1b\xff"), std::string::npos);
  }
}

// People edit saved files.
TEST(Views, SurviveResultsOfUnlistedGpusAndRatesOfZero) {
  for (AnyResult& document : every_kind()) {
    auto* run = std::get_if<pcie_bandwidth::Run>(&document);
    if (run == nullptr) continue;
    for (Result& each : run->results) each.rate = Rate{};
    for (int round = 0; round < 3; ++round) {
      for (const std::string& text : in_every_format(document)) {
        EXPECT_THAT(text, HasSubstr("node17"));
        EXPECT_THAT(text, Not(testing::ContainsRegex("[^a-z](nan|inf)[^a-z]")));
      }
      round == 0 ? run->gpus.clear() : run->results.clear();
    }
  }
}

TEST(Html, PutsTheVerdictBeforeFindingsAndFindingsBeforeNumbers) {
  const auto html = render_html(check_run());
  ASSERT_THAT(html, HasSubstr("<table>"));
  EXPECT_LT(html.find("Verdict: failed"), html.find("Reseat the card"));
  EXPECT_LT(html.find("Reseat the card"), html.find("<table>"));
  EXPECT_THAT(html, HasSubstr("Gen4 x4 (of Gen4 x16)  [link-degraded]"));
}

TEST(Html, SaysWhereItCutsALongTable) {
  const view::Table table{{{"Size"}}, std::vector<view::Row>(2001, {{{"1 MiB"}}})};
  EXPECT_THAT(view::html_text({.body = {table}}), HasSubstr("the first 2000 rows of 2001"));
}

TEST(Html, ChartsNameTheirAxes) {
  const std::vector<std::pair<AnyResult, std::string>> axes{
      {sweep_run(), "Size of one transfer"}, {check_run(), "Rate (GB/s)"},
      {matrix_run(2), "NUMA node"},          {contention_run(), "Rate (GB/s)"},
      {soak_run(60), "Time (seconds)"},      {latency_run(), "Time (microseconds)"},
      {tune_run(), "Size of one transfer"},  {fleet(3), "GPUs"},
      {comparison(), "Rate (GB/s)"}};
  for (const auto& [document, label] : axes) {
    EXPECT_THAT(render_html(document), HasSubstr('>' + label + "</text>"));
  }
  EXPECT_THAT(render_html(sweep_run()), HasSubstr("Gen4 x16 link, 31.5 GB/s"));
}

TEST(Ruler, EndsOnRoundValuesAndPlacesInProportion) {
  const view::Ruler rates(view::Scale::linear, {0, 63}, {200, 60});
  EXPECT_EQ(rates.ticks().back().label, "70");
  EXPECT_DOUBLE_EQ(rates.place(35), 130);
  const view::Ruler sizes(view::Scale::bytes, {1024, 16384}, {0, 100});
  EXPECT_EQ(sizes.ticks().front().label, "1 KiB");
  EXPECT_DOUBLE_EQ(sizes.place(4096), 50);
}

TEST(Ruler, TakesAnyNumber) {
  for (const auto scale : {view::Scale::linear, view::Scale::bytes}) {
    for (const double value : {0.0, -1.0, 1e-300, 1e308}) {
      const view::Ruler ruler(scale, {value, value}, {0, 100});
      EXPECT_THAT(ruler.ticks().size(), testing::AllOf(testing::Ge(2U), testing::Le(10U)));
      EXPECT_THAT(ruler.place(value), testing::AllOf(testing::Ge(0), testing::Le(100)));
    }
  }
}

}  // namespace
}  // namespace pcie_bandwidth::formats::samples
