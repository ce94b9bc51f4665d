// Lets a tool end quietly when the reader of its output has gone, as with `| head`.
#ifndef ANF_LIB_SUPPORT_CLOSEDPIPE_H
#define ANF_LIB_SUPPORT_CLOSEDPIPE_H

#include <atomic>

namespace anf {

inline std::atomic<bool> WasOutputPipeClosed = false;

} // namespace anf

#endif // ANF_LIB_SUPPORT_CLOSEDPIPE_H
