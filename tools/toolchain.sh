# Creates the conda-forge environment that holds the toolchain. Sourced by ./dev, before there is a Python.

fail() {
  printf 'dev: %s\n' "$@"
  exit 1
}

find_conda() {
  local candidate
  for candidate in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
    command -v "$candidate" && return
  done
  return 1
}

# remove_unwanted CONDA PREFIX FORMER WANTED
# A package that Ferry no longer asks for can conflict with those that it does. The rest of the prefix may be the user's.
remove_unwanted() {
  local package unwanted=()
  for package in $3; do
    [[ " $4" == *" ${package%%=*}="* ]] || unwanted+=("${package%%=*}")
  done
  ((${#unwanted[@]} == 0)) || "$1" remove --yes --prefix "$2" "${unwanted[@]}" || fail "$1 could not remove ${unwanted[*]}."
}

# provide_prefix PREFIX DESCRIPTION PACKAGE...
provide_prefix() {
  local prefix=$1 description=$2 packages=("${@:3}") conda verb=create
  local wanted=${packages[*]} stamp=$prefix/.ferry-packages
  [[ -f $stamp && $(<"$stamp") == "$wanted" ]] && return
  conda=$(find_conda) || fail "Ferry's toolchain comes from conda-forge, but micromamba, mamba and conda are all missing." \
    "Install one of them (micromamba is a single file, and needs no root), then run this again."
  [[ -f $stamp ]] && remove_unwanted "$conda" "$prefix" "$(<"$stamp")" "$wanted"
  [[ -d $prefix/conda-meta ]] && verb=install
  echo "dev: installing $description in $prefix"
  "$conda" "$verb" --yes --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" ||
    fail "$conda could not install $description."
  echo "$wanted" >"$stamp"
}

# provide_packages ENVIRONMENT_FILE PREFIX
provide_packages() {
  local packages
  mapfile -t packages < <(sed -n 's/^  - \(.*=.*\)/\1/p' "$1")
  provide_prefix "$2" "the toolchain (about 5 GB)" "${packages[@]}"
}

# conda-forge has Level Zero's loader but not its headers.
provide_level_zero_headers() {
  local include=$1/include/level_zero scratch
  [[ -f $include/ze_ddi.h ]] && return
  rm -rf "$include"
  if [[ -f /usr/include/level_zero/ze_ddi.h ]]; then
    cp -r /usr/include/level_zero "$include"
    return
  fi
  command -v apt-get >/dev/null || fail "Level Zero's headers are missing." \
    "Install your distribution's package (libze-dev, level-zero-devel or level-zero-headers), then run this again."
  scratch=$(mktemp -d)
  (
    cd "$scratch" && mkdir -p lists/partial cache
    # Private package lists: the system's may be absent, and only root can refresh them.
    apt=(apt-get -qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch/cache" -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update && "${apt[@]}" download libze-dev && dpkg-deb -x libze-dev_*.deb unpacked
  ) || fail "Could not download Debian's libze-dev, which has Level Zero's headers. Install it, then run this again."
  mv "$scratch/unpacked/usr/include/level_zero" "$include"
  rm -rf "$scratch"
}

provide_toolchain() {
  provide_packages "$1" "$2"
  provide_level_zero_headers "$2"
}
