# One target per folder of src/, and the programs' places in the build and install trees.

function(assay_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                         $<$<BOOL:${ASSAY_WERROR}>:-Werror>)
endfunction()

# assay_folder(NAME [USES folder...] [LIBRARIES target...]): all of src/NAME but its main.cpp.
function(assay_folder name)
  cmake_parse_arguments(ARG "" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${name}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  if(NOT sources)
    add_library(assay_${name} INTERFACE)
    return()
  endif()
  list(TRANSFORM ARG_USES PREPEND assay_)
  add_library(assay_${name} STATIC ${sources})
  target_include_directories(assay_${name} PUBLIC "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(assay_${name} PUBLIC ${ARG_USES} ${ARG_LIBRARIES})
  assay_warnings(assay_${name})
endfunction()

# Everything that `make install` installs.
add_custom_target(programs)

# assay_program(NAME FOLDER DESTINATION): the build tree has the same shape as an installed one.
function(assay_program name folder destination)
  add_executable(${name} "${folder}/main.cpp")
  target_link_libraries(${name} PRIVATE assay_${folder})
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                        "${PROJECT_BINARY_DIR}/${destination}" INSTALL_RPATH_USE_LINK_PATH ON)
  assay_warnings(${name})
  add_dependencies(programs ${name})
  assay_install(${name} ${destination})
endfunction()
