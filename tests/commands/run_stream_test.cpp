#include "commands/run_stream.hpp"

#include <gmock/gmock.h>

#include <sstream>

#include "commands/run_document.hpp"
#include "fleets.hpp"

namespace pcie_bandwidth::commands::saved {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string saved_text(const std::string& host) {
  return formats::render(RunDocument(checked(host, 1)), "json");
}

std::string on_one_line(std::string text) {
  std::erase(text, '\n');
  return text + '\n';
}

// The hosts that were read, then the faults.
Texts contents_of(const std::string& text) {
  std::istringstream input(text);
  Texts found;
  const auto take = [&](const SavedRun& run, const std::string&) {
    found.push_back(run.host.name.value());
  };
  for (const Unreadable& fault : read_runs(input, "all", take)) found.push_back(to_string(fault));
  return found;
}

TEST(RunStream, ReadsRunsHoweverTheyWereJoined) {
  const std::string awkward = R"(}{"schema_version"]\)";
  const std::string a = saved_text("a");
  const std::string b = saved_text(awkward);
  const std::string mark = "\xEF\xBB\xBF";
  const Texts streams{a + b,
                      on_one_line(a) + "\r\n" + on_one_line(b),
                      "[" + a + "," + b + "]",
                      "[" + a + "][" + b + "]",
                      mark + a + mark + b,
                      "\x1E" + a + "\x1E" + b};
  for (const std::string& text : streams) EXPECT_EQ(contents_of(text), (Texts{"a", awkward}));
}

TEST(RunStream, ARunThatIsCutShortDoesNotTakeTheNextAlong) {
  const std::string whole = saved_text("a");
  for (std::size_t length = 1; length < whole.rfind('}'); length += 23) {
    EXPECT_THAT(contents_of(whole.substr(0, length) + whole),
                ElementsAre("a", HasSubstr("cannot read all: ")))
        << length;
  }
}

TEST(RunStream, WhatIsNoRunIsAFaultWithItsLine) {
  const std::string run = on_one_line(saved_text("a"));
  EXPECT_THAT(contents_of(run + "ssh: no route to host b\n" + run),
              ElementsAre("a", "a", HasSubstr("all:2: it is not a run")));
  EXPECT_THAT(contents_of("[" + run + ","), ElementsAre("a", HasSubstr("cut short")));
  EXPECT_THAT(contents_of("[]"), ElementsAre(HasSubstr("empty")));
}

TEST(RunStream, ReadsAcrossItsOwnBlocks) {
  const std::string run = saved_text("a");
  for (const std::size_t blanks : {65'530, 65'536, 200'000}) {
    EXPECT_EQ(contents_of(std::string(blanks, '\n').append(run).append(run)), (Texts{"a", "a"}));
  }
}

TEST(RunStream, TheLimitHoldsForEachRunAndNothingPastItIsRead) {
  std::string fitting;
  for (int count = 0; count < 10; ++count)
    fitting += R"({"a":")" + std::string(1000, 'x') + "\"}\n";
  for (const auto* start : {R"({"a":")", "{", "banner", ""}) {
    std::istringstream input(fitting + start + std::string(1'000'000, ' '));
    RunStream stream(input, 1_KiB);
    for (int count = 0; count < 10; ++count) ASSERT_EQ(stream.next().value().text.size(), 1008);
    EXPECT_EQ(stream.next().value().fault, "no run ends within 1 KiB, which is the limit for one");
    EXPECT_FALSE(stream.next());
    EXPECT_LT(input.tellg(), fitting.size() + 2048);
  }
}

TEST(RunStream, GivesUpOnAStreamOfOtherObjects) {
  std::string text = saved_text("a");
  for (int count = 0; count < 1000; ++count) text += "{}\n";
  const Texts found = contents_of(text);
  EXPECT_EQ(found.size(), 101);
  EXPECT_THAT(found.back(), HasSubstr("the rest was not read"));
}

}  // namespace
}  // namespace pcie_bandwidth::commands::saved
