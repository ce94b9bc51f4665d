#include "Assembler.h"

#include "anf/IR/Builder.h"
#include "anf/IR/Layout.h"
#include "anf/Support/Escape.h"

namespace anf::mindir {

Error damagedAt(StringRef file, const char *place) {
  bool isInFile = place >= file.begin() && place < file.end();
  return makeError("the file is damaged or cut short: malformed protobuf" +
                   (isInFile ? " at byte " + std::to_string(place - file.begin()) : ""));
}

static std::string placeOf(const Entry &entry, const Graph &graph) {
  if (entry.kind == Entry::Kind::End)
    return describe(graph);
  const char *kind = entry.kind == Entry::Kind::Node    ? "node "
                     : entry.kind == Entry::Kind::Input ? "input "
                                                        : "output ";
  return kind + quote(entry.name.name) + " in " + describe(graph);
}

Error Assembler::define(const Mention &name, Value *value) {
  value->setExactName(name.name);
  if (name.definition != 0)
    return makeError(describe(*value) + ": the name is already that of " +
                     describe(*Definitions[name.definition]));
  Definitions.push_back(value);
  return Error::success();
}

Error Assembler::addConstant(const Entry &entry, const Parts &parts, FieldRun &rest) {
  StringRef value = parts.attributes.empty() ? StringRef() : parts.attributes.front().second;
  if (value.empty() || !parts.operands.empty())
    return makeError("constant " + quote(entry.name.name) + " needs a value and no operands");
  const LiteralRecord *content = Records.literal(value);
  for (auto [whole, attribute] : parts.attributes.drop_front())
    rest.add(whole);
  if (!content || (!rest.empty() && llvm::errorToBool(checkExtra(rest.bytes(), Message::Constant))))
    return damagedAt(File, value.data());
  Constant *constant = TheModule.createConstant(*content);
  constant->setExtra(Records.keep(rest));
  return define(entry.name, constant);
}

Value *Assembler::calleeOf(const Entry &entry, const FieldRun &attributes, FieldRun &rest) {
  if (!entry.callee.name.data())
    return Records.primitive(entry.opType, Records.attributes(attributes),
                             Primitive::Placement::Node);
  if (!attributes.empty())
    rest.add(Records.keep(attributes));
  Value *named = Definitions[entry.callee.definition];
  if (!named && canSpellOperator(entry.callee.name, Primitive::Placement::Python))
    return Records.primitive(entry.callee.name, {}, Primitive::Placement::Python);
  return named;
}

Error Assembler::addNode(const Entry &entry, const Parts &parts, FieldRun &rest) {
  auto fail = [&](const Twine &cause) {
    return makeError(placeOf(entry, *Current) + ": " + cause);
  };
  if (entry.name.name.empty() || entry.opType.empty())
    return fail("it lacks an output name or an op_type");
  if (!entry.callee.name.data() && entry.opType == ConstantOpType)
    return addConstant(entry, parts, rest);

  // Of several types, MindSpore keeps the last.
  const TypeRecord *type = nullptr;
  FieldRun attributes;
  for (auto [whole, attribute] : parts.attributes) {
    if (const TypeRecord *found = Records.nodeType(attribute))
      type = found;
    else
      attributes.add(whole);
  }

  Value *callee = calleeOf(entry, attributes, rest);
  if (!callee)
    return fail("its callee " + quote(entry.opType) + " is not defined before it");
  SmallVector<Value *, 8> args;
  for (const Mention &operand : parts.operands) {
    if (operand.definition == 0)
      return fail("its operand " + quote(operand.name) + " is not defined before it");
    args.push_back(Definitions[operand.definition]);
  }

  CNode *node = Current->createNode(callee, args);
  node->setTypeRecord(type);
  if (entry.scope.data())
    node->setScope(entry.scope);
  node->setNotes(Records.notes(rest));
  return define(entry.name, node);
}

Error Assembler::endGraph(StringRef otherFields) {
  GraphNotes notes;
  FieldRun attributes, extra;
  for (FieldReader field(otherFields); field.next();) {
    switch (field.tag()) {
    case bytesTag(GraphProto::kAttributeFieldNumber):
      attributes.add(field.whole());
      break;
    case bytesTag(GraphProto::kDocStringFieldNumber):
      notes.docString = field.bytes();
      break;
    case bytesTag(GraphProto::kBpropHashFieldNumber):
      notes.bpropHash = field.bytes();
      break;
    case bytesTag(GraphProto::kBpropFilepathFieldNumber):
      notes.bpropFilepath = field.bytes();
      break;
    default:
      extra.add(field.whole());
    }
  }
  Current->setAttributes(Records.attributes(attributes));
  notes.extra = Records.keep(extra);
  if (notes.docString || notes.bpropHash || notes.bpropFilepath || !notes.extra.empty())
    Current->setNotes(TheModule.save(notes));

  if (Outputs.empty())
    return makeError(describe(*Current) + " has no output");
  // MindSpore makes a tuple of several outputs.
  Current->setOutput(Outputs.size() == 1 ? Outputs.front() : Builder(*Current).makeTuple(Outputs));
  if (Outputs.size() > 1)
    Current->setResultTypeRecord(Current->output()->typeRecord());
  Outputs.clear();
  auto next = std::next(Current->getIterator());
  Current = next == TheModule.graphs().end() ? nullptr : &*next;
  return Error::success();
}

Error Assembler::add(const Entry &entry, const Parts &parts) {
  FieldRun rest;
  for (StringRef field : parts.rest)
    rest.add(field);
  switch (entry.kind) {
  case Entry::Kind::Input: {
    if (entry.name.name.empty())
      return makeError("an input of " + describe(*Current) + " has no name");
    Parameter *parameter = Current->addParameter();
    parameter->setTypeRecord(Records.interfaceType(rest));
    return define(entry.name, parameter);
  }
  case Entry::Kind::Node:
    return addNode(entry, parts, rest);
  case Entry::Kind::Output:
    if (entry.name.definition == 0)
      return makeError(describe(*Current) + ": its output " + quote(entry.name.name) +
                       " is not defined");
    Outputs.push_back(Definitions[entry.name.definition]);
    Current->setResultTypeRecord(Records.interfaceType(rest));
    return Error::success();
  case Entry::Kind::End:
    return endGraph(Records.keep(rest));
  case Entry::Kind::Damage:
    return damagedAt(File, entry.place);
  }
  llvm_unreachable("unknown kind of entry");
}

template <typename T> static ArrayRef<T> takeFront(ArrayRef<T> &list, size_t count) {
  return std::exchange(list, list.drop_front(count)).take_front(count);
}

void Assembler::assemble(EntryBatch &batch) {
  if (!Current)
    Current = &TheModule.main();
  Parts left{batch.operands, batch.attributes, batch.rest};
  for (const Entry &entry : batch.entries) {
    if (!Failure.empty())
      break;
    prefetchAhead(entry.place);
    const Graph &graph = *Current;
    Error error = add(entry, {takeFront(left.operands, entry.numOperands),
                              takeFront(left.attributes, entry.numAttributes),
                              takeFront(left.rest, entry.numRest)});
    if (error || Records.sawDamage())
      Failure = llvm::toString(error ? std::move(error) : damagedAt(File, entry.place));
    if (!Records.cause().empty())
      Failure = placeOf(entry, graph) + ": " + Records.cause().str();
  }
  batch.entries.clear();
  batch.operands.clear();
  batch.attributes.clear();
  batch.rest.clear();
}

} // namespace anf::mindir
