#include "Network.h"

#include "llvm/ADT/DenseMap.h"

namespace anf::onnx {

/// A Loop and its body both take a count and a condition ahead of what is carried. The body gives
/// a condition ahead of it.
static constexpr size_t FirstCarriedInput = 2, FirstCarriedOutput = 1;

static void markLive(Network &network) {
  // What a Loop carries is needed as a whole: its first value, its next, and its last.
  llvm::DenseMap<Wire *, Wire *> lastValues;
  for (Step &step : network.steps)
    if (step.blocks.size() == 1)
      for (auto [input, output] :
           llvm::zip(llvm::drop_begin(step.blocks[0]->inputs, FirstCarriedInput), step.outputs))
        lastValues[input] = output;

  std::vector<Wire *> pending;
  auto need = [&](Wire *wire) {
    if (wire && !std::exchange(wire->isLive, true))
      pending.push_back(wire);
  };
  llvm::for_each(network.main().inputs, need);
  llvm::for_each(network.main().outputs, need);
  while (!pending.empty()) {
    Wire *wire = pending.back();
    pending.pop_back();
    need(lastValues.lookup(wire));
    Step *step = wire->producer;
    if (!step)
      continue;
    if (step->blocks.empty()) {
      llvm::for_each(step->inputs, need);
      continue;
    }
    size_t index = llvm::find(step->outputs, wire) - step->outputs.begin();
    Block &first = *step->blocks.front();
    if (step->blocks.size() == 2)
      for (Wire *source : {step->inputs[0], first.outputs[index], step->blocks[1]->outputs[index]})
        need(source);
    else
      for (Wire *source : {step->inputs[1], step->inputs[FirstCarriedInput + index],
                           first.outputs[0], first.outputs[FirstCarriedOutput + index]})
        need(source);
  }
}

template <typename Wires> static void keepThoseOfLiveOutputs(Wires &wires, const Step &step) {
  size_t first = wires.size() - step.outputs.size(), kept = first;
  for (size_t index = 0; index < step.outputs.size(); ++index)
    if (step.outputs[index]->isLive)
      wires[kept++] = wires[first + index];
  wires.resize(kept);
}

void prune(Network &network) {
  markLive(network);
  for (Step &step : network.steps) {
    if (step.blocks.empty())
      continue;
    for (Block *block : step.blocks)
      keepThoseOfLiveOutputs(block->outputs, step);
    if (step.blocks.size() == 1) {
      keepThoseOfLiveOutputs(step.blocks[0]->inputs, step);
      keepThoseOfLiveOutputs(step.inputs, step);
    }
    keepThoseOfLiveOutputs(step.outputs, step);
  }
  for (Block &block : network.blocks)
    std::erase_if(block.steps, [](Step *step) {
      return llvm::none_of(step->outputs, std::mem_fn(&Wire::isLive));
    });
}

} // namespace anf::onnx
