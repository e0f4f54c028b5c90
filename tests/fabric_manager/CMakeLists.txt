# The stand-in fabric manager, and a task that uses a token against it; see support/fabric.hpp.

# Debian builds cpp-httplib as a library; conda-forge has its header alone.
find_path(ASSAY_HTTPLIB_FOLDER httplib.h REQUIRED)
pkg_check_modules(httplib QUIET IMPORTED_TARGET cpp-httplib)
find_package(OpenSSL 3 REQUIRED COMPONENTS SSL)
add_library(https INTERFACE)
target_link_libraries(https INTERFACE OpenSSL::SSL Threads::Threads nlohmann_json::nlohmann_json)
if(httplib_FOUND AND httplib_INCLUDEDIR STREQUAL ASSAY_HTTPLIB_FOLDER)
  target_link_libraries(https INTERFACE PkgConfig::httplib)
else()
  target_include_directories(https SYSTEM INTERFACE "${ASSAY_HTTPLIB_FOLDER}")
  target_compile_definitions(https INTERFACE CPPHTTPLIB_OPENSSL_SUPPORT)
endif()
target_compile_options(https INTERFACE -O0)

add_executable(fabric-stand-in certificates.cpp faults.cpp main.cpp manager.cpp server.cpp)
target_include_directories(fabric-stand-in PRIVATE ..)
target_link_libraries(fabric-stand-in PRIVATE assay_base https)
add_executable(fabric-task task.cpp)
target_link_libraries(fabric-task PRIVATE https)
add_dependencies(fabric-stand-in fabric-task)
