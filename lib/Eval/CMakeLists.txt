anf_add_library(Eval DEPENDS anf::MindSpore anf::Text)
