anf_add_library(Eval DEPENDS anfIR anfOps anfText)
