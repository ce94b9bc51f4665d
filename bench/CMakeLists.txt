get_property(libraries GLOBAL PROPERTY ANF_LIBRARIES)

# What compare.py needs to give the peers the same work.
anf_add_program(anf-bench-translate SOURCES Translate.cpp DEPENDS ${libraries})
anf_add_program(anf-bench-protobuf SOURCES Protobuf.cpp DEPENDS anf::Formats protobuf::libprotobuf-lite)
target_include_directories(anf-bench-protobuf SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/lib)

find_package(benchmark REQUIRED)
anf_add_program(anf-bench SOURCES Suite.cpp DEPENDS ${libraries} benchmark::benchmark)
anf_enable_plugins(anf-bench)
