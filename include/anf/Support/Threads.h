// The library's use of a second thread. Results are the same with or without it.
#ifndef ANF_SUPPORT_THREADS_H
#define ANF_SUPPORT_THREADS_H

namespace anf {

/// The most threads that the work on one model may use, for the whole process. 0, the
/// default, means as many as there are cores. No more than two are of use.
void setThreadLimit(unsigned limit);
unsigned threadLimit();

} // namespace anf

#endif // ANF_SUPPORT_THREADS_H
