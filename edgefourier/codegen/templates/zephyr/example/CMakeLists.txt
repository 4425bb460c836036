cmake_minimum_required(VERSION 3.20)
get_filename_component(bundle ../.. ABSOLUTE)
list(APPEND EXTRA_ZEPHYR_MODULES ${bundle})
find_package(Zephyr 3.4 REQUIRED HINTS $ENV{ZEPHYR_BASE})
project({{ name }}_example)

target_sources(app PRIVATE src/main.c)
