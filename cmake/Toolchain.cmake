# How the compiler is driven.

find_program(ASSAY_CCACHE ccache)
if(ASSAY_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${ASSAY_CCACHE}")
endif()

# Parsing headers is most of a build, so a folder's files are compiled several at a time. Names in
# anonymous namespaces must therefore be unique within their folder.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
endif()

if(ASSAY_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

# __FILE__ is relative, so that ccache's entries serve a checkout in any folder.
add_compile_options("$<$<CONFIG:Release,Debug>:-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=>")

# Clang blames callers of std::stable_sort for a deprecated call inside libstdc++ 12. GCC's builds
# keep the warning.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-deprecated-declarations>)
