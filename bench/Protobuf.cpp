// The peer that does no more than any tool built on protobuf's generated classes must: it parses a
// model into an arena, and serialises it again.
//
//   anf-bench-protobuf INPUT [OUTPUT]
//
// With no output, it prints the numbers of graphs and of nodes, constants aside. That checks what
// anf-opt wrote with none of anf-opt's reader.
#include "MindIR.pb.h"

#include "llvm/Support/MemoryBuffer.h"

#include <climits>
#include <cstdio>
#include <fcntl.h>
#include <unistd.h>

namespace proto = anf::mindir::proto;

static int fail(const char *path, const std::string &cause) {
  std::fprintf(stderr, "anf-bench-protobuf: %s: %s\n", path, cause.c_str());
  return 1;
}

static size_t countNodes(const proto::GraphProto &graph) {
  return std::count_if(graph.node().begin(), graph.node().end(),
                       [](const proto::NodeProto &node) { return node.op_type() != "Constant"; });
}

int main(int argc, char **argv) {
  if (argc != 2 && argc != 3)
    return fail("usage", "anf-bench-protobuf INPUT [OUTPUT]");
  auto input = llvm::MemoryBuffer::getFile(argv[1], false, /*RequiresNullTerminator=*/false);
  if (!input)
    return fail(argv[1], input.getError().message());

  // It is never destroyed, so that the peer is not charged for tidying up.
  static auto *arena = new google::protobuf::Arena;
  auto *model = google::protobuf::Arena::CreateMessage<proto::ModelProto>(arena);
  llvm::StringRef bytes = (*input)->getBuffer();
  if (bytes.size() > INT_MAX ||
      !model->ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    return fail(argv[1], "it does not parse as MindIR");

  if (argc == 3) {
    int output = open(argv[2], O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (output < 0 || !model->SerializeToFileDescriptor(output) || close(output) != 0)
      return fail(argv[2], std::strerror(errno));
    return 0;
  }
  size_t numNodes = countNodes(model->graph());
  for (const proto::GraphProto &graph : model->functions())
    numNodes += countNodes(graph);
  std::printf("%d %zu\n", 1 + model->functions_size(), numNodes);
  return 0;
}
