// The names that a text defines and uses, in any order.
#ifndef ANF_LIB_FORMATS_TEXT_SYMBOLS_H
#define ANF_LIB_FORMATS_TEXT_SYMBOLS_H

#include "Lexer.h"
#include "anf/IR/Module.h"

#include "llvm/ADT/CachedHashString.h"
#include "llvm/ADT/DenseMap.h"

namespace anf::text {

/// One mention of a name.
struct Symbol {
  /// As written, with its sigil.
  StringRef token;
  NameParts parts;
  /// The graph in whose text it stands, if any.
  Graph *scope = nullptr;
};

/// Like a MindIR file, a text has one table for all kinds of name.
class Symbols {
public:
  Symbols(Lexer &lexer, Module &module) : Tokens(lexer), TheModule(module) {}

  /// Takes a name with this sigil, or fails and asks for `what`.
  Symbol take(char sigil, Graph *scope, const char *what);
  /// The name in the file, kept in the module.
  StringRef savedName(const Symbol &symbol);
  /// Gives the value the name.
  void define(const Symbol &symbol, Value *value);
  /// Makes the name stand for a value that keeps its own.
  void alias(const Symbol &symbol, Value *value);

  /// Null if the name is not defined yet.
  Value *find(const Symbol &symbol);
  /// Has `resolve` point the use at what the name turns out to mean.
  void defer(const Symbol &symbol, Use &use) { Deferred.emplace_back(symbol, &use); }
  /// Fills in the deferred uses, and sorts the graphs that were written out of order.
  void resolve();

private:
  struct Definition {
    Value *value = nullptr;
    const char *place = nullptr;
  };
  StringRef exactName(const Symbol &symbol);
  void add(StringRef name, const Symbol &symbol, Value *value);
  Value *findCaptured(const Symbol &symbol);

  Lexer &Tokens;
  Module &TheModule;
  llvm::DenseMap<llvm::CachedHashStringRef, Definition> Table;
  std::vector<std::pair<Symbol, Use *>> Deferred;
  /// The first two values that have each name within their graphs. Filled on demand.
  llvm::DenseMap<StringRef, std::pair<Value *, Value *>> ByLocalName;
  std::string Scratch;
};

} // namespace anf::text

#endif // ANF_LIB_FORMATS_TEXT_SYMBOLS_H
