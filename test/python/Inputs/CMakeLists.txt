cmake_minimum_required(VERSION 3.25)
project(twin CXX)
find_package(anf 0.1 REQUIRED)
anf_add_pass_plugin(TransposeIntoMatMul TransposeIntoMatMul.cpp)
