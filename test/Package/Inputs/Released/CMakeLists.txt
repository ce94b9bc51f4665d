# RELEASED names a folder with the headers, passes and examples of an earlier release.
cmake_minimum_required(VERSION 3.25)
project(released CXX)
find_package(anf 0.1 REQUIRED)

add_subdirectory(${RELEASED}/docs/examples examples)

# One source, with every header of the release and every pass. They get names of their own, since
# today's passes are linked in as well.
file(GLOB_RECURSE headers RELATIVE ${RELEASED}/include ${RELEASED}/include/*.h)
file(GLOB passes ${RELEASED}/passes/*.cpp)
foreach(pass IN LISTS passes)
  cmake_path(GET pass STEM name)
  string(APPEND source "#define register${name} released${name}\n#include \"${pass}\"\n")
  string(APPEND calls "anf::released${name}(registry);\n")
endforeach()
foreach(header IN LISTS headers)
  string(APPEND source "#include \"${header}\"\n")
endforeach()
file(WRITE ${PROJECT_BINARY_DIR}/Main.cpp "${source}int main(int argc, char **argv) {
anf::PassRegistry registry;\n${calls}return anf::optMain(argc, argv, registry);\n}\n")
add_executable(released-opt ${PROJECT_BINARY_DIR}/Main.cpp)
target_link_libraries(released-opt PRIVATE anf::Driver)

add_executable(parts Parts.cpp)
target_link_libraries(parts PRIVATE anf::File anf::MindIR anf::Text anf::Dot anf::Eval anf::Rewrite)
