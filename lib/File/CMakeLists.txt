anf_add_library(File DEPENDS anf::MindIR)
target_compile_definitions(anfFile PRIVATE ANF_VERSION="${PROJECT_VERSION}")
