anf_add_library(Eval DEPENDS anf::Ops anf::Text)
