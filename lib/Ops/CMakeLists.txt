anf_add_library(Ops DEPENDS anfIR)
