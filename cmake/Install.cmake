# An installed tree can be moved, and outlives the checkout: libraries that came from .deps/ are
# copied into it and found relative to the program.

set(ASSAY_LOCAL_TOOLCHAIN "${PROJECT_SOURCE_DIR}/.deps/toolchain")

function(assay_install target destination)
  cmake_path(IS_PREFIX ASSAY_LOCAL_TOOLCHAIN "${CMAKE_CXX_COMPILER}" uses_local_toolchain)
  if(NOT uses_local_toolchain)
    install(TARGETS ${target} DESTINATION ${destination})
    return()
  endif()
  file(RELATIVE_PATH libraries "/${destination}" /lib/assay)
  # That compiler adds its own lib/ to the path, which serves the build tree. Left to itself, CMake
  # would pad the path with empty entries, and each of those means the working folder.
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${libraries}"
                                             BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS ${target}
          RUNTIME_DEPENDENCIES POST_INCLUDE_REGEXES "/\\.deps/toolchain/" POST_EXCLUDE_REGEXES "."
          RUNTIME DESTINATION ${destination}
          LIBRARY DESTINATION lib/assay)
endfunction()

install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION share/doc/assay)
