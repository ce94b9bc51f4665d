// What a walk does at the boundaries of graphs. A callee takes the contents of the tensors that it
// is given, and returns after its result the last contents of those that it writes.
#include "GraphWalk.h"
#include "anf/Analysis/LookThrough.h"

namespace anf::pure {

/// The type that a port has once it carries the tensor behind its view.
static Type carriedType(const Aliasing &aliasing, const Boundary &boundary, unsigned port) {
  const Aliasing::Port &described = aliasing.ports[port];
  return described.leader == port && described.path != 0 ? described.base
                                                         : boundary.leaves[port].type;
}

/// `type`, with the carried types for its leaves, which start at `port`.
static Type withCarriedTypes(const Type &type, const Aliasing &aliasing, const Boundary &boundary,
                             unsigned &port) {
  if (!hasElements(type))
    return carriedType(aliasing, boundary, port++);
  std::vector<Type> elements;
  for (const Type &element : type.elements())
    elements.push_back(withCarriedTypes(element, aliasing, boundary, port));
  return type.kind() == Type::Kind::List ? Type::list(elements) : Type::tuple(elements);
}

static Type newResultType(const Boundary &boundary) {
  const Boundary::Part &result = boundary.result;
  SmallVector<unsigned> returned = boundary.returnedParameters();
  unsigned port = result.firstPort;
  if (returned.empty())
    return result.hasPorts ? withCarriedTypes(result.type, *boundary.exit, boundary, port)
                           : result.type;
  std::vector<Type> types;
  if (!result.hasPorts)
    types.push_back(result.type);
  for (; port < boundary.leaves.size(); ++port)
    types.push_back(carriedType(*boundary.exit, boundary, port));
  for (unsigned parameter : returned)
    types.push_back(carriedType(*boundary.entry, boundary, parameter));
  return llvm::all_of(types, std::mem_fn(&Type::isKnown)) ? Type::tuple(types) : Type();
}

void GraphWalk::appendLeaves(const Place &place, const Type &type, std::vector<Place> &leaves) {
  if (!hasElements(type))
    return leaves.push_back(place);
  for (unsigned index = 0; index < type.elements().size(); ++index)
    appendLeaves(elementOf(place, index), type.elements()[index], leaves);
}

/// Takes as many of the leaves as the type has.
GraphWalk::Place GraphWalk::assemble(const Type &type, ArrayRef<Place> &leaves) {
  if (!hasElements(type))
    return std::exchange(leaves, leaves.drop_front()).front();
  std::vector<Place> elements;
  for (const Type &element : type.elements())
    elements.push_back(assemble(element, leaves));
  return sequenceOf(std::move(elements), type.kind() == Type::Kind::List, nullptr);
}

/// Gives each leaf that is to be promoted a cell. One that had none is never written.
void GraphWalk::appendPorts(const Place &place, const Type &type, const Boundary &boundary,
                            std::vector<Place> &ports) {
  size_t port = ports.size();
  appendLeaves(place, type, ports);
  for (; port < ports.size(); ++port) {
    const Boundary::Leaf &leaf = boundary.leaves[port];
    if (ports[port].elements || (ports[port].cell && !leaf.storage)) {
      keep(ports[port], "its tensor passes through a call in a sequence of unknown form");
      ports[port] = {};
    }
    if (leaf.storage && !ports[port].cell)
      ports[port] = newCell(*leaf.storage, leaf.type, ports[port].value);
  }
}

Aliasing GraphWalk::describe(ArrayRef<Place> ports) {
  Aliasing aliasing;
  llvm::SmallDenseMap<unsigned, SmallVector<unsigned, 2>> portsOfCell;
  for (unsigned port = 0; port < ports.size(); ++port) {
    if (!ports[port].cell) {
      aliasing.ports.push_back({.leader = port, .isOpaque = true});
      continue;
    }
    unsigned index = *ports[port].cell;
    const Cell &cell = Cells[index];
    for (unsigned other : llvm::concat<const unsigned>(ArrayRef<unsigned>(index), cell.overlaps))
      for (unsigned earlier : portsOfCell.lookup(other))
        aliasing.overlaps.emplace(earlier, port);
    portsOfCell[index].push_back(port);
    aliasing.ports.push_back({.leader = portsOfCell[index].front(),
                              .path = ports[port].path,
                              .base = ports[port].path != 0 ? cell.type : Type(),
                              .isStale = cell.isStale});
  }
  return aliasing;
}

/// What to pass or return for a port.
Value *GraphWalk::carriedBy(const Aliasing &aliasing, ArrayRef<Place> ports, unsigned port) {
  const Aliasing::Port &described = aliasing.ports[port];
  if (described.leader != port || described.path == 0)
    return valueNow(ports[port]);
  return Build->depend(Cells[*ports[port].cell].contents, ports[port].value);
}

/// Appends places for the ports after those in `ports`, given the values that they carry.
void GraphWalk::addPorts(const Aliasing &aliasing, const Boundary &boundary,
                         ArrayRef<Place> carried, std::vector<Place> &ports) {
  size_t first = ports.size();
  // For each port, the tensor that its path starts from.
  std::vector<Place> bases = ports;
  llvm::SmallDenseSet<unsigned, 8> isNew;
  for (const Place &value : carried) {
    unsigned port = ports.size();
    const Aliasing::Port &described = aliasing.ports[port];
    std::optional<Storage> storage = boundary.leaves[port].storage;
    if (!storage) {
      bases.push_back(value);
      ports.push_back(value);
      continue;
    }
    if (described.leader == port) {
      bases.push_back(newCell(*storage, carriedType(aliasing, boundary, port), value.value));
      isNew.insert(*bases.back().cell);
    } else {
      bases.push_back(Place(bases[described.leader]));
    }
    unsigned cell = *bases.back().cell;
    Cells[cell].isStale |= described.isStale && isNew.contains(cell);
    ports.push_back(placeIn(cell, ThePlan.Views.join(bases.back().path, described.path)));
  }

  // What a new cell may be, it may also share with whatever that may be.
  SmallVector<std::pair<unsigned, unsigned>> links;
  for (auto [low, high] : aliasing.overlaps) {
    if (high < first || !ports[low].cell || !ports[high].cell)
      continue;
    unsigned a = *ports[low].cell, b = *ports[high].cell;
    if (!isNew.contains(b))
      std::swap(a, b);
    if (!isNew.contains(b))
      continue;
    links.emplace_back(a, b);
    for (unsigned further : Cells[a].overlaps)
      links.emplace_back(further, b);
  }
  for (auto [a, b] : links)
    overlap(a, b);
}

void GraphWalk::enter() {
  const Boundary *boundary = ThePlan.boundaryOf(TheGraph);
  if (!boundary)
    return;
  const Aliasing &entry = *boundary->entry;
  if (Build)
    Build->insertAt(TheGraph, Nodes.empty() ? nullptr : Nodes.front());
  std::vector<Place> carried;
  for (auto [parameter, part] : llvm::zip(TheGraph.parameters(), boundary->parameters)) {
    if (!part.hasPorts)
      continue;
    if (unsigned port = part.firstPort; Build)
      parameter->setType(withCarriedTypes(part.type, entry, *boundary, port));
    appendLeaves({Build ? parameter : nullptr}, part.type, carried);
  }
  addPorts(entry, *boundary, carried, Given);
  for (const Place &port : Given)
    if (port.cell)
      Cells[*port.cell].isParameter = true;
  ArrayRef<Place> leaves = Given;
  for (auto [parameter, part] : llvm::zip(TheGraph.parameters(), boundary->parameters))
    if (part.hasPorts)
      Places[parameter] = assemble(part.type, leaves);
}

std::optional<GraphWalk::Stop> GraphWalk::visitCall(CNode &call, Boundary &boundary) {
  std::vector<Place> ports;
  for (auto [arg, part] : llvm::zip(call.args(), boundary.parameters)) {
    if (part.hasPorts)
      appendPorts(placeOf(arg), part.type, boundary, ports);
    else
      keep(placeOf(arg), "its tensor passes through a call in a sequence of unknown form");
  }
  if (!Build) {
    Aliasing given = describe(ports);
    bool changed = !boundary.entry || boundary.entry->join(given);
    if (!boundary.entry)
      boundary.entry = std::move(given);
    if (changed || !boundary.exit)
      return Stop{&call, changed};
    PassedCalls.insert(&call);
    afterCall(call, boundary, ports);
    return std::nullopt;
  }

  std::vector<Place> carried;
  for (unsigned port = 0; port < ports.size(); ++port)
    carried.push_back({carriedBy(*boundary.entry, ports, port)});
  ArrayRef<Place> leaves = carried;
  for (auto [use, part] : llvm::zip(passedArguments(call), boundary.parameters)) {
    Value *old = placeOf(use.get()).value;
    Value *value = part.hasPorts ? assemble(part.type, leaves).value : old;
    use.set(part.hasPorts && hasElements(part.type) ? Build->depend(value, old) : value);
  }
  call.setType(newResultType(boundary));
  Build->insertAfter(call);
  afterCall(call, boundary, ports);
  return std::nullopt;
}

/// `ports` are those of the arguments.
void GraphWalk::afterCall(CNode &call, const Boundary &boundary, std::vector<Place> &ports) {
  const Aliasing &exit = *boundary.exit;
  const Boundary::Part &result = boundary.result;
  SmallVector<unsigned> returned = boundary.returnedParameters();
  // From here on, a port is what the callee had a cell for.
  for (unsigned port = 0; port < ports.size(); ++port)
    if (!boundary.entry->ports[port].isOpaque)
      ports[port].path = 0;

  Place whole{Build ? &call : nullptr};
  std::vector<Place> carried;
  size_t numLeaves = result.hasPorts ? boundary.leaves.size() - result.firstPort : 1;
  if (!returned.empty())
    for (unsigned index = 0; index < numLeaves; ++index)
      carried.push_back(elementOf(whole, index));
  else if (result.hasPorts)
    appendLeaves(whole, result.type, carried);
  for (size_t index = 0; index < returned.size(); ++index)
    write(ports[returned[index]], elementOf(whole, numLeaves + index).value);
  for (unsigned port = 0; port < ports.size(); ++port) {
    if (!exit.ports[port].isLost)
      continue;
    Cell &cell = Cells[*ports[port].cell];
    cell.isStale = cell.isLost = true;
    markOverlapsStale(*ports[port].cell, /*areLost=*/true);
  }

  if (!result.hasPorts) {
    if (!returned.empty())
      Places[&call] = carried.front();
    return;
  }
  addPorts(exit, boundary, carried, ports);
  for (size_t index = 0; Build && index < numLeaves; ++index) {
    const Aliasing::Port &port = exit.ports[result.firstPort + index];
    if (auto *twin = llvm::find(returned, port.leader); twin != returned.end() && port.path == 0)
      TwinElements[{&call, index}] = numLeaves + (twin - returned.begin());
  }
  // A leaf that is made from an argument must still wait for the call.
  MutableArrayRef<Place> results = MutableArrayRef<Place>(ports).drop_front(result.firstPort);
  for (unsigned port = result.firstPort; Build && port < ports.size(); ++port)
    if (exit.ports[port].leader < result.firstPort)
      ports[port].value = Build->depend(ports[port].value, &call);
  ArrayRef<Place> leaves = results;
  Places[&call] = assemble(result.type, leaves);
}

/// A callee that returns the tensor it wrote gives it twice. Handing on each element where it came
/// keeps the call in tail position, and so keeps a loop a loop.
Value *GraphWalk::inOwnPosition(Value *element, size_t position) {
  auto item = GetItemView::match(behindDepends(element));
  auto twin = item ? TwinElements.find({item->sequence(), position}) : TwinElements.end();
  if (twin == TwinElements.end() || item->position(twin->second + 1) != twin->second)
    return element;
  return Build->depend(Build->getItem(item->sequence(), static_cast<int64_t>(position)), element);
}

GraphWalk::Stop GraphWalk::leave() {
  Current = nullptr;
  if (Build)
    Build->insertAtEnd(TheGraph);
  Boundary *boundary = ThePlan.boundaryOf(TheGraph);
  Place output = placeOf(TheGraph.output());
  if (!boundary || !boundary->result.hasPorts) {
    if (!TheGraph.isMain() || TheGraph.hasUses())
      keep(output, "its tensor is returned to a caller that cannot be seen");
    readOperand(TheGraph.outputUse());
    if (!boundary)
      return {};
  }

  std::vector<Place> ports = Given;
  for (Place &port : ports)
    port.path = 0;
  const Boundary::Part &result = boundary->result;
  if (result.hasPorts)
    appendPorts(output, result.type, *boundary, ports);
  if (!Build) {
    Aliasing left = describe(ports);
    for (unsigned port = 0; port < result.firstPort; ++port) {
      const Cell *cell = ports[port].cell ? &Cells[*ports[port].cell] : nullptr;
      left.ports[port].isWritten = cell && cell->isWritten;
      left.ports[port].isLost = cell && (cell->isLost || (cell->isWritten && cell->isStale));
    }
    bool changed = !boundary->exit || boundary->exit->join(left);
    if (!boundary->exit)
      boundary->exit = std::move(left);
    return {nullptr, changed};
  }

  std::vector<Place> carried;
  if (!result.hasPorts)
    carried.push_back({TheGraph.output()});
  for (unsigned port = result.firstPort; port < ports.size(); ++port)
    carried.push_back({inOwnPosition(carriedBy(*boundary->exit, ports, port), carried.size())});
  SmallVector<unsigned> returned = boundary->returnedParameters();
  for (unsigned port : returned)
    carried.push_back({Cells[*ports[port].cell].contents});
  ArrayRef<Place> leaves = carried;
  Value *value = !returned.empty() ? sequenceOf(carried, /*isList=*/false, nullptr).value
                 : result.hasPorts ? assemble(result.type, leaves).value
                                   : carried.front().value;
  if (result.hasPorts && hasElements(result.type))
    value = Build->depend(value, output.value);
  TheGraph.setOutput(value);
  if (TheGraph.resultTypeRecord())
    TheGraph.setResultType(newResultType(*boundary));
  return {};
}

} // namespace anf::pure
