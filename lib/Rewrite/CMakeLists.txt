anf_add_library(Rewrite DEPENDS anf::MindSpore)
