find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(GTest REQUIRED)
find_file(ANF_LIT lit.py REQUIRED HINTS ${LLVM_TOOLS_BINARY_DIR}/../build/utils/lit
          DOC "LLVM's test runner, from Debian's llvm-19-tools")

# `anf-lit test/Passes` runs one folder or file.
set(ANF_TOOLS_DIR ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
configure_file(anf-lit.in ${ANF_TOOLS_DIR}/anf-lit @ONLY USE_SOURCE_PERMISSIONS)
add_test(NAME lit COMMAND ${ANF_TOOLS_DIR}/anf-lit --show-unsupported ${CMAKE_CURRENT_SOURCE_DIR})
# It is by far the longest, so it starts first.
set_tests_properties(lit PROPERTIES COST 1000)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
get_property(libraries GLOBAL PROPERTY ANF_LIBRARIES)
anf_add_program(anf-unit-tests SOURCES ${sources} DEPENDS ${libraries} GTest::gtest_main)
target_compile_definitions(anf-unit-tests PRIVATE ANF_CORPUS="${ANF_CORPUS}"
                           ANF_MODELS="${CMAKE_CURRENT_SOURCE_DIR}/models")
include(GoogleTest)
gtest_discover_tests(anf-unit-tests DISCOVERY_MODE PRE_TEST)

file(GLOB sources CONFIGURE_DEPENDS property/*.cpp)
anf_add_program(anf-property-test SOURCES ${sources} DEPENDS ${libraries})
# The sanitizers make each program take tens of times as long.
if(ANF_SANITIZE)
  set(fewer_programs --seeds=3)
endif()
add_test(NAME properties COMMAND anf-property-test ${fewer_programs})

anf_add_pass_plugin(TestPlugin Plugins/Inputs/TestPlugin.cpp)
anf_configure_target(TestPlugin)

file(GLOB sources CONFIGURE_DEPENDS Equivalence/Faults/*.cpp)
anf_add_program(anf-seed-faults SOURCES ${sources} DEPENDS ${libraries})

anf_add_program(anf-faulty-opt SOURCES Driver/Inputs/FaultyOpt.cpp DEPENDS ${libraries})

# fuzz/run.sh turns this on. Otherwise our own driver takes libFuzzer's place.
option(ANF_LIBFUZZER "Link anf-fuzz to libFuzzer" OFF)
anf_add_program(anf-fuzz SOURCES fuzz/Targets.cpp fuzz/Fields.cpp DEPENDS ${libraries})
if(ANF_LIBFUZZER)
  target_link_options(anf-fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_sources(anf-fuzz PRIVATE fuzz/Main.cpp fuzz/Mutator.cpp)
endif()
