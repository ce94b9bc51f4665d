anf_add_library(MindSpore DEPENDS anf::Analysis)
