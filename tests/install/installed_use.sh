#!/usr/bin/env bash
# installed_use.sh BUILD LIBDIR: installs outside the checkout, moves the prefix, and uses it there.
set -euo pipefail
build=$1
libdir=$2

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset LD_LIBRARY_PATH TILEWRIGHT_DEVICE

DESTDIR=$scratch/staged cmake --install "$build" --component main --prefix /opt/tw >/dev/null
prefix=$scratch/prefix
mv staged/opt/tw "$prefix"
examples=$prefix/share/doc/tilewright/examples

loads_from_prefix() {
  ldd "$1" | grep -E "libtilewright\.so\.[0-9.]+ => $prefix/"
}

check_examples() {
  loads_from_prefix "$1/cgemm_batched"
  loads_from_prefix "$1/linear_layer"
  "$1/cgemm_batched" | diff - <(printf '%s squared: 1+0i 0+0i 0+0i 1+0i\n' X Y Z)
  "$1/linear_layer" | diff - <(echo 'y: 6.5 105 15.5 108 24.5 111 33.5 114')
}

cmake -S "$examples" -B by-cmake -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
cmake --build by-cmake
check_examples by-cmake
by-cmake/first_kernel | grep 'us simulated' >/dev/null

mkdir by-pkg-config
compile() {
  # shellcheck disable=SC2046,SC2086
  "$1" $2 -Wall -Wpedantic -Werror "$examples/$3" -o "by-pkg-config/${3%.*}" ${LDFLAGS:-} \
    $(PKG_CONFIG_LIBDIR=$prefix/$libdir/pkgconfig pkg-config --cflags --libs "$4") \
    -Wl,-rpath,"$prefix/$libdir"
}
compile "$CC" -std=c99 cgemm_batched.c ops_blas
compile "$CXX" -std=c++23 linear_layer.cpp tilewright
check_examples by-pkg-config

compile "$CXX" -std=c++23 pto_kernel.cpp tilewright
by-pkg-config/pto_kernel | grep 'exp(1) = 2.718282'
{ by-pkg-config/pto_kernel careless 2>&1 || echo "status $?"; } | grep -Ez 'error\[race\].*status 1'

# Both ways to a tiling agree, and neither loads the library. Host code may have the older ABI.
by-cmake/tiling_table >tiling
grep "make $((32 * 12 * 197 * 197 * 64)) multiplications" tiling
grep 'is not there' tiling
compile "$CXX" "-std=c++11 -D_GLIBCXX_USE_CXX11_ABI=0" tiling_at_run_time.cpp tilewright-planner
for program in {by-cmake,by-pkg-config}/tiling_at_run_time; do
  "$program" 384 197 197 64 | diff - <(sed -n 's/^vit_scores: //p' tiling)
  [[ $(ldd "$program" by-cmake/tiling_table) != *libtilewright* ]]
done

# The chips are built in, so the program needs no file but its cases.
loads_from_prefix "$prefix/bin/tilewright"
"$prefix/bin/tilewright" plan "$examples/cases.csv" --format csv | grep -c ','
"$prefix/bin/tilewright" run --batch 3 --m 17 --n 9 --k 33 --dtype fp32 --format csv | grep ',true,'
