anf_add_library(File DEPENDS anf::Dot anf::MindIR anf::Text)
