# cmake -S . -B build && cmake --build build && build/saxpy ../saxpy.cl
cmake_minimum_required(VERSION 3.20)
project(saxpy C)

find_package(clbake 0.1 REQUIRED)
clbake_add_bundle(kernels ../saxpy.cl)

add_executable(saxpy ../c/from_source.c)
target_link_libraries(saxpy PRIVATE kernels)
