# clbake_add_bundle(NAME [FILE.cl...] [SOURCES FILE.cl...] [OPTIONS TEXT] [INCLUDE_DIRS DIR...]
#                   [MANIFEST FILE] [RECORDINGS DIR...] [DEVICES NAME|FILE.toml...] [TARGET TRIPLE]
#                   [REPORT_AS TYPE] [ARGUMENTS ARGUMENT...])
#
# Bakes a bundle, and defines the library NAME to link in place of OpenCL::OpenCL.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(clbake_FOUND FALSE)
  set(clbake_NOT_FOUND_MESSAGE "clbake needs CMake 3.20, which reads depfiles with every generator")
  return()
endif()

find_program(CLBAKE_EXECUTABLE clbake HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin" NO_CMAKE_FIND_ROOT_PATH)
if(NOT CLBAKE_EXECUTABLE)
  set(clbake_FOUND FALSE)
  set(clbake_NOT_FOUND_MESSAGE "cannot find the clbake command; put it on PATH, or set CLBAKE_EXECUTABLE")
  return()
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

# The triple that the project's compiler builds for.
function(_clbake_triple result)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(language CXX)
  if(C IN_LIST languages)
    set(language C)
  endif()
  set(triple "${CMAKE_${language}_COMPILER_TARGET}")
  if(NOT triple)
    execute_process(COMMAND "${CMAKE_${language}_COMPILER}" -dumpmachine
      OUTPUT_VARIABLE triple OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  endif()
  set(${result} "${triple}" PARENT_SCOPE)
endfunction()

function(clbake_add_bundle name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MANIFEST;OPTIONS;REPORT_AS;TARGET"
    "SOURCES;INCLUDE_DIRS;RECORDINGS;DEVICES;ARGUMENTS")
  # A bare-metal compiler's triple does not name the processor, so there a manifest may.
  if(NOT arg_TARGET AND CMAKE_CROSSCOMPILING AND (CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT arg_MANIFEST))
    _clbake_triple(arg_TARGET)
  endif()

  set(out "${CMAKE_CURRENT_BINARY_DIR}/${name}.clbake")
  set(archive "${out}/lib${name}.a")
  set(arguments ${arg_UNPARSED_ARGUMENTS} ${arg_SOURCES} ${arg_ARGUMENTS})
  string(REPLACE ";" "$<SEMICOLON>" arg_OPTIONS "${arg_OPTIONS}")
  set(keys MANIFEST OPTIONS REPORT_AS TARGET INCLUDE_DIRS RECORDINGS DEVICES)
  set(flags manifest options report-as target include-dir recording device)
  foreach(key flag IN ZIP_LISTS keys flags)
    foreach(value IN LISTS arg_${key})
      list(APPEND arguments "--${flag}=${value}")
    endforeach()
  endforeach()

  # Makefiles do not notice a new command line, but they notice this file.
  set(command_file "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.clbake-arguments")
  string(SHA256 digest "${arguments}")
  file(CONFIGURE OUTPUT "${command_file}" CONTENT "${digest}")

  add_custom_command(OUTPUT "${archive}"
    BYPRODUCTS "${out}/include/${name}_programs.h"
    COMMAND "${CLBAKE_EXECUTABLE}" build --name "${name}" -o "${out}" --depfile "${out}/${name}.deps" ${arguments}
    DEPENDS "${CLBAKE_EXECUTABLE}" "${command_file}"
    DEPFILE "${out}/${name}.deps"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Baking OpenCL bundle ${name}"
    VERBATIM)
  add_custom_target(${name}_bake DEPENDS "${archive}")

  string(REPLACE "-" "_" symbol "clbake_bundle_${name}")
  add_library(${name} INTERFACE)
  add_dependencies(${name} ${name}_bake)
  target_include_directories(${name} INTERFACE "${out}/include")
  target_link_libraries(${name} INTERFACE "${archive}")
  target_link_options(${name} INTERFACE "LINKER:--undefined=${symbol}" "LINKER:--gc-sections")
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_link_libraries(${name} INTERFACE -pthread)
  endif()
endfunction()

cmake_policy(POP)
