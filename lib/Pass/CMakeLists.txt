anf_add_library(Pass DEPENDS anf::Rewrite)
