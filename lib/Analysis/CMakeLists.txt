anf_add_library(Analysis DEPENDS anf::Ops)
