anf_add_library(Pass DEPENDS anf::Rewrite ${CMAKE_DL_LIBS})
