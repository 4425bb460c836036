cmake_minimum_required(VERSION 3.15...3.31)
project({{ name }}_example LANGUAGES C)

add_subdirectory(../.. edgefourier)
add_executable({{ name }}_example main.c)
target_link_libraries({{ name }}_example PRIVATE edgefourier::models)
