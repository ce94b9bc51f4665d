anf_add_library(Generate DEPENDS anf::MindSpore)
