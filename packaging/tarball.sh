# shellcheck shell=bash
# The steps of `scripts/package tarball`, which sources this in the checkout's root.

glibc=2.28
# Outside the checkout, so that checkouts share it, and through it ccache's entries.
toolchain=$(realpath -m "${XDG_CACHE_HOME:-$HOME/.cache}/assay-package/toolchain")
folder=$PWD/build-tarball

# Those of `scripts/deps build`, and the sysroot.
toolchain_packages() {
  source scripts/needs.sh
  # shellcheck disable=SC2317
  need() { if [[ $1 == build ]]; then xargs -n 1 <<<"$5"; fi; }
  # shellcheck disable=SC2317
  want() { :; }
  {
    list_needs
    # hwloc's other builds need a GPU maker's libraries.
    printf '%s\n' "sysroot_linux-${HOSTTYPE/x86_64/64}=$glibc" 'libhwloc=*=default*' jq
  } | LC_ALL=C sort -u
}

# They lie in conda's cache of packages, which may be emptied before the next build.
save_licences() {
  local record name source file
  rm -rf "$toolchain/licences"
  for record in "$toolchain"/conda-meta/*.json; do
    name=$(jq -r .name "$record")
    mkdir -p "$toolchain/licences/$name"
    source=$(jq -r .extracted_package_dir "$record")/info/licenses
    if [[ -d $source ]]; then cp -RL "$source/." "$toolchain/licences/$name"; fi
    jq -r '.files[] | select(startswith("share/licenses/"))' "$record" | while read -r file; do
      cp -L "$toolchain/$file" "$toolchain/licences/$name"
    done
  done
}

fetch_toolchain() {
  local conda wanted packages action=create
  wanted=$(toolchain_packages)
  [[ -f $toolchain/complete && $(<"$toolchain/complete") == "$wanted" ]] && return
  conda=$(find_conda) ||
    refuse "the tarball's compiler and libraries come from conda-forge, and there is no conda tool" \
      "put micromamba, mamba or conda on PATH"
  if [[ -f $toolchain/complete ]]; then action=install; else rm -rf "$toolchain"; fi
  echo "Installing a toolchain for glibc $glibc into $toolchain" >&2
  mapfile -t packages <<<"$wanted"
  # The libraries must suit the cluster's glibc, and not only this machine's.
  CONDA_OVERRIDE_GLIBC=$glibc "$conda" $action --yes --quiet --prefix "$toolchain" \
    --override-channels --channel conda-forge "${packages[@]}" >&2
  save_licences
  echo "$wanted" >"$toolchain/complete"
}

build_for_old_glibc() {
  local options
  read -ra options <<<"${CMAKE_ARGS:-}"
  # Nothing of a loaded module or of this machine's CPU may get in.
  unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH \
    LD_LIBRARY_PATH LD_RUN_PATH PKG_CONFIG_PATH
  export CC=$toolchain/bin/gcc CXX=$toolchain/bin/g++ CMAKE_PREFIX_PATH=$toolchain
  export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
  if ! grep -qsFx "ASSAY_BUNDLE_FROM:PATH=$toolchain" "$folder/CMakeCache.txt"; then
    rm -rf "$folder/CMakeCache.txt" "$folder/CMakeFiles"
  fi
  cmake --preset release -B "$folder" -DASSAY_TESTS=OFF -DASSAY_BUNDLE_FROM:PATH="$toolchain" \
    -DCMAKE_CXX_FLAGS="\"-ffile-prefix-map=$toolchain=toolchain\" \"-ffile-prefix-map=$PWD/=\"" \
    "${options[@]}" >/dev/null
  cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target programs >&2
}

# conda writes its prefix into libraries, as the place of OpenSSL's settings and providers, of
# libcurl's authorities and of Kerberos's plug-ins. On another machine, anyone might own that path.
# A path of the same length that leads nowhere takes its place: Assay names the system's
# authorities itself, and needs none of the rest.
forget_toolchain() {
  local LC_ALL=C library nowhere=/nonexistent pattern
  while ((${#nowhere} < ${#toolchain})); do nowhere+=/; done
  # shellcheck disable=SC2001
  pattern=$(sed 's/[][\\.*^$|]/\\&/g' <<<"$toolchain")
  for library in "$1"/lib/assay/*.so*; do
    if [[ ! -L $library ]] && grep -qF -- "$toolchain" "$library"; then
      LC_ALL=C sed -i "s|$pattern|$nowhere|g" "$library"
    fi
  done
}

# Of each package that gave a library, and of those that are compiled into the programs.
add_licences() {
  local target=$1/share/doc/assay/licences name version licence url
  mkdir "$target"
  printf '%s\t%s\t%s\t%s\n' package version licence from >"$target/packages.tsv"
  find "$1/lib/assay" -maxdepth 1 -type f -printf 'lib/%f\n' >"$folder/libraries"
  jq -r --rawfile libraries "$folder/libraries" '
    select((.name | test("^(nlohmann_json|tomlplusplus|libboost-headers|sysroot_.*)$"))
           or (($libraries | split("\n")) as $ours | $ours - .files != $ours))
    | [.name, .version, .license // "unknown", .url] | @tsv' "$toolchain"/conda-meta/*.json |
    while IFS=$'\t' read -r name version licence url; do
      [[ $(ls -A "$toolchain/licences/$name") ]] ||
        refuse "conda's $name came without its licence" "remove $toolchain, and try again"
      cp -R "$toolchain/licences/$name" "$target"
      # A mirror's address may hold a password.
      printf '%s\t%s\t%s\t%s\n' "$name" "$version" "$licence" "conda-forge/${url##*/}"
    done >>"$target/packages.tsv"
}

make_tarball() {
  local name tree
  PATH=$toolchain/bin:$PATH
  fetch_toolchain
  build_for_old_glibc
  name=assay-$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$folder/CMakeCache.txt")-linux-$HOSTTYPE
  tree=$folder/stage/$name
  rm -rf "$folder/stage" "$folder/$name.tar.gz"
  DESTDIR='' cmake --install "$folder" --prefix "$tree" >/dev/null
  forget_toolchain "$tree"
  add_licences "$tree"
  # conda's GCC libraries come with their debug information. `assay` keeps its own, for MPIR.
  find "$tree/libexec" "$tree/lib/assay" -type f \( -name 'assay-*' -o -name collectives.so \
    -o -name 'libstdc++*' -o -name 'libgcc_s*' \) -exec strip --strip-unneeded {} +
  packaging/check-portable "$tree" $glibc "$toolchain" "$PWD/src" "$folder"
  tar --create --directory "$folder/stage" --sort=name --owner=0 --group=0 --numeric-owner \
    --mode=u=rwX,go=rX --gzip --file "$folder/stage/$name.tar.gz" "$name"
  mv "$folder/stage/$name.tar.gz" "$folder"
  echo "$folder/$name.tar.gz"
}
