// The steps of -O, which --deploy takes too.
#ifndef ANF_PASSES_OPTIMIZE_H
#define ANF_PASSES_OPTIMIZE_H

#include <string>

namespace anf {

std::string optimizingPipeline(bool unrolls);

} // namespace anf

#endif // ANF_PASSES_OPTIMIZE_H
