# shellcheck shell=bash
# The three builds: plain, under ASan and UBSan, and for libFuzzer. Sourced by ./dev.

SANITIZE='-O1 -g1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all'

# configure_in DIR [CONFIGURE_ARGUMENT...]
configure_in() {
    local dir=$1
    shift
    set -- --sysconfdir=/etc --localstatedir=/var "$@"
    [ "${CI:-}" != true ] || set -- "$@" --enable-werror

    need build
    [ -x "$ROOT/configure" ] || autoreconf --install "$ROOT" || return
    mkdir -p "$dir"
    if [ ! -e "$dir/Makefile" ] || [ "$(cat "$dir/arguments" 2>/dev/null)" != "$*" ]; then
        rm -f "$dir/arguments"
        (cd "$dir" && "$ROOT/configure" --quiet "$@" && make -s clean) || return
        echo "$*" >"$dir/arguments"
    fi
}

# build_in DIR [CONFIGURE_ARGUMENT...]. It prints only to stderr, so that `./dev run` can be piped.
build_in() {
    configure_in "$@" && make -s -j"$JOBS" -C "$1"
} >&2

build_plain() {
    build_in "$BUILD"
}

build_sanitized() {
    need build unit
    build_in "$BUILD/sanitized" CFLAGS="$SANITIZE"
}

# Without ISA-L, which also proves that the portable build works.
build_fuzzers() {
    need fuzz
    build_in "$BUILD/fuzz" --enable-fuzzers --without-isal CC=clang CFLAGS="$SANITIZE -fsanitize=fuzzer-no-link"
}

# Python's caches stay out of the tree, which `make dist` may be copying.
in_tests() {
    (cd "$ROOT/tests" && PYTHONPYCACHEPREFIX=$BUILD/pycache "$PYTHON" "$@")
}
