anf_add_library(Driver DEPENDS anf::Pass anf::File anf::Eval)
