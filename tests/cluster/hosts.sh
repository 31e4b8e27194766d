# shellcheck shell=bash
# For tests that make hosts of their own: network namespaces that reach nothing but each other.
# They run in a scratch folder, which has a table of rows. Everything goes when the test ends.

skip() {
    echo "Skipped: this needs $*"
    exit 77
}

fail() {
    echo "failed: $*"
    tail -n 20 ./*.log
    exit 1
}

# Usage: await SECONDS COMMAND...
await() {
    local end=$((SECONDS + $1))
    shift
    until "$@" 2>/dev/null; do
        ((SECONDS < end)) || fail "waiting for: $*"
        sleep 0.1
    done
}

hosts=()

add_host() {
    ip netns add "$1" 2>/dev/null || skip "iproute2, and the right to make network namespaces"
    hosts+=("$1")
    ip -n "$1" link set lo up
}

clean_up() {
    for host in "${hosts[@]}"; do
        ip netns pids "$host" | xargs --no-run-if-empty kill -KILL 2>/dev/null || true
        ip netns delete "$host"
    done
    wait 2>/dev/null
    rm -rf "$scratch"
}

# The losses of two runs' JSON lines are the same, up to rounding.
same_losses() {
    paste <(grep -o '"loss": *[^,]*' "$1") <(grep -o '"loss": *[^,]*' "$2") |
        awk -F '[:\t]' '{ if (($2 - $4) ^ 2 > ($2 * 2e-5) ^ 2) bad = 1 } END { exit bad || !NR }'
}

scratch=$(mktemp -d)
trap clean_up EXIT
cd "$scratch" || exit 1
awk 'BEGIN { print "a,b,y"; for (i = 0; i < 600; i++) print i % 7 "," i % 11 "," (i % 7 > i % 11) }' \
    >rows.csv

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_osc=sm OMPI_MCA_mtl=^ofi,psm,psm2
export HWLOC_COMPONENTS=-opencl,-gl,-cuda,-nvml ASAN_OPTIONS=detect_leaks=0
