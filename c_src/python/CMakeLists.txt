# The Python package's extension modules. Firmware builds never enter this folder.
cmake_minimum_required(VERSION 3.26...3.31)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(SKBUILD_SABI_COMPONENT) # A free-threaded Python has no stable ABI.
  set(stable_abi USE_SABI ${SKBUILD_SABI_VERSION})
endif()
set(CMAKE_C_VISIBILITY_PRESET hidden) # or no function could be inlined in another
set(host "${PROJECT_SOURCE_DIR}/host")

# cffi reads declarations alone, and knows the standard types. So the compiler's preprocessor runs with empty headers.
set(empty "${CMAKE_CURRENT_BINARY_DIR}/empty")
file(WRITE "${empty}/stddef.h" "")
file(WRITE "${empty}/stdint.h" "")
if(MSVC)
  set(preprocess /nologo /EP)
else()
  set(preprocess -E -P)
endif()
file(GLOB public "${PROJECT_SOURCE_DIR}/src/*.h")

# The module `name` has the functions of host/STEM.h and host/STEM.c.
function(add_binding subpackage name stem)
  set(script "${CMAKE_CURRENT_SOURCE_DIR}/emit_binding.py")
  add_custom_command(
    OUTPUT ${name}.c
    COMMAND Python::Interpreter "${script}" edgefourier.${subpackage}.${name} ${name}.c "${host}/${stem}.h"
      "${CMAKE_C_COMPILER}" ${preprocess} "-I${empty}" "-I${PROJECT_SOURCE_DIR}/src"
    DEPENDS "${script}" "${host}/${stem}.h" ${public}
    VERBATIM)
  Python_add_library(${name} MODULE ${stable_abi} WITH_SOABI ${name}.c "${host}/${stem}.c")
  install(TARGETS ${name} DESTINATION edgefourier/${subpackage})
endfunction()

add_binding(fourier _memoft memoft)
add_binding(learning _kernel kernel)
if(UNIX)
  target_link_libraries(_kernel PRIVATE m)
endif()
add_binding(runtime _native replay)
target_include_directories(_native PRIVATE "${PROJECT_SOURCE_DIR}/src")
set_target_properties(edgefourier PROPERTIES EXCLUDE_FROM_ALL ON) # replay.c includes its source

# `export` and `verify --chip` need the runtime's source.
install(DIRECTORY "${PROJECT_SOURCE_DIR}/src/" DESTINATION edgefourier/runtime/src)
