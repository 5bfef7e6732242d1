#include <gtest/gtest.h>

#include <filesystem>

int main(int count, char** arguments) {
  testing::InitGoogleTest(&count, arguments);
  std::filesystem::current_path(TESTS_FOLDER);  // TEST_SOURCE_DIR is relative
  return RUN_ALL_TESTS();
}
