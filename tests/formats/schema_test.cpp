#include <gtest/gtest.h>

#include <fstream>
#include <iterator>

#include "commands/saved_run.hpp"

namespace pcie_bandwidth::formats {
namespace {

TEST(Schema, ThePublishedOneIsCurrent) {
  std::ifstream file(TEST_SOURCE_DIR "/../docs/result.schema.json");
  const std::string published(std::istreambuf_iterator<char>(file), {});
  EXPECT_TRUE(published == commands::result_schema())
      << "build the target `schema` to rewrite docs/result.schema.json";
}

}  // namespace
}  // namespace pcie_bandwidth::formats
