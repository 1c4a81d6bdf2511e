cmake_minimum_required(VERSION 3.20)
project(anydelta_example LANGUAGES CXX)

find_package(anydelta 0.1 REQUIRED)
add_executable(example main.cc)
target_link_libraries(example PRIVATE anydelta::anydelta)
