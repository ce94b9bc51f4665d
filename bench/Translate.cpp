// Writes an integer dump of anf-gen as LLVM IR or as MLIR, so that the peers get the same program.
//
// A graph becomes a function, and an operator one instruction. Neither peer has closures, so
// `%p = Partial(@g, a, b); %p(x)` becomes the direct call `@g(a, b, x)`. That favours the peers:
// they have one instruction where we have two, and no callee to resolve. They also have no scopes
// or hints to carry, and short names.
#include "anf/Formats/ModelFile.h"
#include "anf/IR/Layout.h"
#include "anf/IR/Views.h"
#include "anf/Support/OutputFile.h"
#include "anf/Support/Tool.h"

#include "llvm/ADT/StringSwitch.h"

using namespace anf;
namespace cl = llvm::cl;

namespace {

enum class Language : uint8_t { LLVM, MLIR };

class Translator {
public:
  Translator(Language language, raw_ostream &out) : IsLLVM(language == Language::LLVM), Out(out) {}
  Error translate(Graph &graph);

private:
  Error translate(CNode &node);
  void writeFunctionName(const Graph &graph);
  /// In MLIR, only a definition has its type beside it.
  template <typename Values> void writeList(const Values &values, bool defines = false) {
    llvm::interleaveComma(values, Out, [&](const Value *value) {
      Out << (IsLLVM ? "i32 %v" : "%v") << value->id() << (defines && !IsLLVM ? ": i32" : "");
    });
  }

  bool IsLLVM;
  raw_ostream &Out;
};

} // namespace

static Error unsupported(const Value &value) {
  return makeError(describe(value) + " is not integer arithmetic or a call of a known graph");
}

static bool isLocalInteger(const Value *value, const Graph &graph) {
  static const Type integer = Type::tensor(DType::I32, {});
  return value->graph() == &graph && value->type() == integer;
}

void Translator::writeFunctionName(const Graph &graph) {
  if (graph.isMain())
    Out << "@entry";
  else
    Out << "@g" << graph.graphId();
}

Error Translator::translate(CNode &node) {
  if (PartialView::match(&node))
    return Error::success();
  Value *callee = node.callee();
  SmallVector<Value *> args;
  if (auto partial = PartialView::match(callee)) {
    callee = partial->target();
    args = partial->boundArgs().vector();
  }
  llvm::append_range(args, node.args());
  if (!llvm::all_of(args, [&](Value *arg) { return isLocalInteger(arg, *node.graph()); }))
    return unsupported(node);

  Out << "  %v" << node.id() << " = ";
  if (auto *graph = dyn_cast<Graph>(callee)) {
    Out << (IsLLVM ? "call i32 " : "func.call ");
    writeFunctionName(*graph);
    Out << "(";
    writeList(args);
    Out << ")";
    if (!IsLLVM) {
      Out << " : (";
      llvm::interleaveComma(args, Out, [&](Value *) { Out << "i32"; });
      Out << ") -> i32";
    }
    Out << "\n";
    return Error::success();
  }
  StringRef instruction = llvm::StringSwitch<StringRef>(node.opName())
                              .Case("Add", "add")
                              .Case("Sub", "sub")
                              .Case("Mul", "mul")
                              .Case("BitwiseXor", "xor")
                              .Default("");
  if (instruction.empty() || args.size() != 2)
    return unsupported(node);
  Out << (IsLLVM ? "" : "arith.") << instruction << (IsLLVM ? " i32" : "i") << " %v"
      << args[0]->id() << ", %v" << args[1]->id() << (IsLLVM ? "\n" : " : i32\n");
  return Error::success();
}

Error Translator::translate(Graph &graph) {
  if (IsLLVM)
    Out << (graph.isMain() ? "define i32 " : "define internal i32 ");
  else
    Out << (graph.isMain() ? "func.func " : "func.func private ");
  writeFunctionName(graph);
  Out << "(";
  writeList(graph.parameters(), /*defines=*/true);
  Out << (!IsLLVM ? ") -> i32 {\n" : graph.isMain() ? ") {\n" : ") alwaysinline {\n");
  for (CNode &node : graph.nodes())
    ANF_CHECK(translate(node));
  if (!isLocalInteger(graph.output(), graph))
    return unsupported(*graph.output());
  Out << (IsLLVM ? "  ret i32 %v" : "  return %v") << graph.output()->id()
      << (IsLLVM ? "\n}\n" : " : i32\n}\n");
  return Error::success();
}

int main(int argc, char **argv) {
  cl::cat options(toolOptions());
  cl::opt<std::string> input(cl::Positional, cl::Required, cl::desc("<model>"));
  cl::opt<std::string> output("o", cl::desc("The file to write"), cl::init("-"), options);
  cl::opt<Language> language(
      "to", cl::Required, cl::desc("The language:"), options,
      cl::values(clEnumValN(Language::LLVM, "llvm", "LLVM IR"),
                 clEnumValN(Language::MLIR, "mlir", "MLIR's func and arith")));
  if (!parseCommandLine(argc, argv, "Writes an integer dump as LLVM IR or MLIR\n"))
    return 1;
  Expected<std::unique_ptr<Module>> module = readModel(input);
  if (!module)
    return reportError(module.takeError());
  Error error = writeFile(output, [&](raw_ostream &out) -> Error {
    for (Graph &graph : (*module)->graphs())
      ANF_CHECK(withContext(input, Translator(language, out).translate(graph)));
    return Error::success();
  });
  return error ? reportError(std::move(error)) : 0;
}
