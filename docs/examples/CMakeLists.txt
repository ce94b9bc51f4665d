cmake_minimum_required(VERSION 3.25)
project(examples CXX)
find_package(anf 0.1 REQUIRED)

anf_add_pass_plugin(UseSquare UseSquare.cpp)
anf_add_pass_plugin(FuseSwish FuseSwish.cpp)
anf_add_pass_plugin(CountFlops CountFlops.cpp)

add_executable(embed Embed.cpp)
target_link_libraries(embed PRIVATE anf::anf)

add_executable(my-opt MyOpt.cpp)
anf_enable_plugins(my-opt)
