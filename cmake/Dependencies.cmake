# Every library comes from the system or from a conda prefix; none is vendored.

find_package(Threads REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json 3.10 CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(Boost CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
cmake_path(GET OPENSSL_CRYPTO_LIBRARY PARENT_PATH crypto_folder)
find_file(ASSAY_CRYPTO_ARCHIVE libcrypto.a PATHS "${crypto_folder}" NO_DEFAULT_PATH
          DOC "Where assay takes SHA-256 from; OFF for the shared library")
# iconv is part of the C library, but a conda prefix brings a header of its own that needs libiconv.
find_library(ASSAY_ICONV iconv)
find_package(PkgConfig REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.1)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)
find_package(CURL 7.61 REQUIRED)
