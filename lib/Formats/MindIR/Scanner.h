// The half of reading that needs no module: it splits graphs into their fields and resolves names.
#ifndef ANF_LIB_FORMATS_MINDIR_SCANNER_H
#define ANF_LIB_FORMATS_MINDIR_SCANNER_H

#include "NameTable.h"
#include "Support/Relay.h"

namespace anf::mindir {

struct GraphPart {
  StringRef bytes;
  /// From the first field that is no node. MindSpore writes the nodes first.
  StringRef tail = {};
  /// The first unbroken run of weights in `tail`.
  StringRef weights = {};
};

struct GraphMessage {
  /// The main graph may be given several times, and protobuf then merges the parts.
  SmallVector<GraphPart, 1> parts;
  StringRef name = {};
};

/// One part of a graph, in the order in which MindSpore's loader takes them.
struct Entry {
  enum class Kind : uint8_t {
    Input,
    Node,
    Output,
    /// Ends a graph. Its `rest` is the graph's other fields.
    End,
    /// Malformed protobuf.
    Damage,
  };
  Kind kind;
  /// How many of each of the batch's lists are this entry's.
  uint32_t numOperands = 0;
  uint32_t numAttributes = 0;
  uint32_t numRest = 0;
  /// In the file, for messages.
  const char *place;
  Mention name = {};
  StringRef opType = {};
  /// What follows `REF::` in `opType`.
  Mention callee = {};
  /// Its data is null if there is none.
  StringRef scope = {};
};

struct EntryBatch {
  std::vector<Entry> entries;
  std::vector<Mention> operands;
  /// Each with its tag, and without.
  std::vector<std::pair<StringRef, StringRef>> attributes;
  /// The fields that an entry has no member for, with their tags.
  std::vector<StringRef> rest;
};

/// Passes all of the graphs through `relay`, and finishes it. They must be well formed at the top
/// level. Inputs and nodes are defined in `names`.
void scanGraphs(ArrayRef<GraphMessage> graphs, NameTable &names, Relay<EntryBatch> &relay);

} // namespace anf::mindir

#endif // ANF_LIB_FORMATS_MINDIR_SCANNER_H
