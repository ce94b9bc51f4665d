anf_add_library(Reduce DEPENDS anf::File anf::MindIR)
