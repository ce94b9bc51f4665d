anf_add_library(Text DEPENDS anf::MindIR)
