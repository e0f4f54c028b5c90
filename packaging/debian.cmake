# CPack runs this on the staged tree, to bring it in line with Debian's policy.

set(usr "${CPACK_TEMPORARY_DIRECTORY}/usr")
set(doc "${usr}/share/doc/assay")

file(RENAME "${usr}/share/zsh/site-functions" "${usr}/share/zsh/vendor-completions")
file(COPY_FILE "${doc}/LICENSE" "${doc}/copyright")
file(APPEND "${doc}/copyright" "\nThe program assay holds OpenSSL's SHA-256, copyright The OpenSSL Project Authors, under the licence in\n/usr/share/common-licenses/Apache-2.0.\n")
file(COPY "${CMAKE_CURRENT_LIST_DIR}/lintian-overrides" DESTINATION "${usr}/share/lintian/overrides")
file(RENAME "${usr}/share/lintian/overrides/lintian-overrides" "${usr}/share/lintian/overrides/assay")

file(GLOB pages "${usr}/share/man/man1/*.1")
execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)

file(GLOB helpers "${usr}/libexec/assay/*" "${usr}/lib/assay/flux/*.so")
execute_process(COMMAND strip --strip-unneeded --remove-section=.comment ${helpers}
                COMMAND_ERROR_IS_FATAL ANY)

# Whatever the umask is.
execute_process(COMMAND chmod -R u=rwX,go=rX "${usr}" COMMAND_ERROR_IS_FATAL ANY)
