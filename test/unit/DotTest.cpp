#include "anf/Formats/Dot/Reader.h"

#include <gtest/gtest.h>

namespace anf {
namespace {

/// The number of graphs, or the error.
std::string summaryOfDump(const std::string &text) {
  Expected<std::unique_ptr<Module>> module = readDotDump({text, "dump"});
  return module ? std::to_string((*module)->numGraphs()) : llvm::toString(module.takeError());
}

// Graphviz's parser is global, and keeps whatever it read ahead.
TEST(Dot, OneFileDoesNotAffectTheNext) {
  auto file = llvm::MemoryBuffer::getFile(ANF_MODELS "/../Dot/Inputs/if_else.dot");
  ASSERT_TRUE(file);
  std::string dump = (*file)->getBuffer().str();
  for (const char *tail : {"", "text", "\"open", "<<open", "/* open", "digraph {"}) {
    EXPECT_EQ(summaryOfDump(dump + tail), "3") << tail;
    EXPECT_EQ(summaryOfDump(dump), "3") << tail;
    std::string error = summaryOfDump(std::string("digraph {\na -> ") + tail);
    EXPECT_TRUE(startsWith(error, "dump:2: DOT syntax error")) << error;
    EXPECT_EQ(summaryOfDump(dump), "3") << tail;
  }
}

TEST(Dot, IsRecognisedByALineOfText) {
  EXPECT_TRUE(looksLikeDot("digraph{"));
  EXPECT_TRUE(looksLikeDot("Copied from a page\r\n\tdigraph mindspore {"));
  EXPECT_FALSE(looksLikeDot("// digraph mindspore\ngraph @digraph() {"));
  EXPECT_FALSE(looksLikeDot("\n\x05"
                            "0.1.1\ndigraph in a doc string"));
}

} // namespace
} // namespace anf
