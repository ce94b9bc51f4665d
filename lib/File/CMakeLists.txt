anf_add_library(File DEPENDS anf::MindIR anf::Text)
