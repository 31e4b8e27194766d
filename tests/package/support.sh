# shellcheck shell=bash
# What the scripts here share. Each works in a folder of its own, outside the checkout.

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$here/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
shopt -s inherit_errexit

export LC_ALL=C
unset LD_LIBRARY_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH DESTDIR

step() {
    echo "${0##*/}: $*"
}

fail() {
    echo "${0##*/}: FAILED: $*" >&2
    exit 1
}

# Runs a command, keeps what it printed in `output`, and shows that only if it fails.
succeeds() {
    output=$("$@" 2>&1) || fail "$*"$'\n'"$output"
}

# Usage: prints TEXT COMMAND...
prints() {
    succeeds "${@:2}"
    [[ $output == *"$1"* ]] || fail "no '$1' from: ${*:2}"$'\n'"$output"
}

# Usage: is_refused TEXT COMMAND...
is_refused() {
    if output=$("${@:2}" 2>&1); then
        fail "this should have been refused: ${*:2}"
    fi
    # CMake wraps its messages.
    [[ $(tr -s ' \n' ' ' <<<"$output") == *"$1"* ]] || fail "no '$1' from: ${*:2}"$'\n'"$output"
}

# The loader's cache is left out, since a user's need not list CUDA.
finds_its_libraries() {
    local loader
    loader=$(readelf --program-headers "$1" | sed -En 's/.*interpreter: (.*)]/\1/p')
    if [[ -n $loader ]]; then
        succeeds "$loader" --inhibit-cache --list "$1"
        [[ $output != *"not found"* ]] || fail "$1 lacks a library"$'\n'"$output"
    fi
}

# Runs a build of the quickstart, whose last loss must be under 0.1.
learns() {
    finds_its_libraries "$1"
    prints "step 300: loss 0.0" env CUDA_VISIBLE_DEVICES= "$1"
}

needs_shared_dpar() {
    [[ $(readelf --dynamic "$1") == *"[libdpar.so"* ]]
}

# Usage: copy_user_project QUICKSTART_SOURCE
copy_user_project() {
    cp -r "$here/user" "$scratch/user"
    cp "$1" "$scratch/user"
}

# Usage: configure_user [CMAKE_ARGUMENT]...
configure_user() {
    rm -rf "$scratch/user-build"
    cmake -S "$scratch/user" -B "$scratch/user-build" -G Ninja "$@"
}

build_user() {
    succeeds configure_user "$@"
    succeeds cmake --build "$scratch/user-build" --parallel "$(nproc)"
}

both_quickstarts_learn() {
    local programs=$scratch/user-build
    needs_shared_dpar "$programs/quickstart" || fail "dpar::dpar is not the shared library"
    learns "$programs/quickstart"
    ! needs_shared_dpar "$programs/quickstart_static" || fail "dpar::static is the shared library"
    learns "$programs/quickstart_static"
}

joins_a_cluster() {
    prints "rank 1 of 2" env MPIEXEC=mpirun "$root/tests/cluster/launch" -n 2 "$1"
}

# Usage: prototypes INCLUDE_FOLDER HEADER...
# Lists the functions that the headers expect of a library, as the compiler reads them.
prototypes() {
    printf '#include <dpar/%s>\n' "${@:2}" |
        gcc -std=c11 -I"$1" -fsyntax-only -aux-info "$scratch/prototypes" -x c -
    sed -En 's|^/\* (.*/)?dpar/[^/]*\.h:[0-9]+:NC \*/ extern ||p' "$scratch/prototypes" | sort -u
}

# Usage: public_headers INCLUDE_FOLDER
public_headers() {
    find "$1/dpar" -name '*.h' -printf '%P\n' | sort
}
