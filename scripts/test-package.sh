#!/usr/bin/env bash
# Packages the crate, then builds and runs a new crate outside the checkout: against that package,
# and against a git URL. It needs an OpenCL runtime, which scripts/test.sh installs.
set -euo pipefail
cd "$(dirname "$0")/.."

export CLPRIMS_CACHE=${CLPRIMS_CACHE:-$PWD/target/program-cache}
# One folder and one quick profile, so that the three builds share their dependencies.
export CARGO_TARGET_DIR=$PWD/target/package-test
export CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT

rm -f "$CARGO_TARGET_DIR"/package/*.crate
cargo package --quiet --locked --allow-dirty
mkdir "$outside/package"
tar -xzf "$CARGO_TARGET_DIR"/package/*.crate -C "$outside/package" --strip-components 1

# The working tree as a repository of its own: the checkout may be shallow, or have changes.
repository=$CARGO_TARGET_DIR/clprims.git
rm -rf "$repository"
git init --quiet --bare --initial-branch main "$repository"
snapshot=(git --git-dir "$repository" --work-tree . -c user.name=clprims -c user.email=)
"${snapshot[@]}" add --all
"${snapshot[@]}" commit --quiet --no-gpg-sign --no-verify --message Snapshot

mkdir -p "$outside/user/src"
# The README's jobs, which assert their own results.
{
    echo 'fn main() -> clprims::Result<()> {'
    sed -n '/^```rust$/,/^```$/{/^```/!p}' README.md
    echo '.map(|()| println!("the jobs ran")) }'
} >"$outside/user/src/main.rs"
grep -q assert_eq "$outside/user/src/main.rs"

run_against() {
    cp Cargo.lock "$outside/user"
    cat >"$outside/user/Cargo.toml" <<TOML
[package]
name = "user"
edition = "2021"

[dependencies]
clprims = { $1 }
TOML
    printed=$(cd "$outside/user" && cargo run --quiet)
    echo "With clprims = { $1 }: $printed"
    [ "$printed" = "the jobs ran" ]
    if [ "$(uname)" = Linux ] && ldd "$CARGO_TARGET_DIR/debug/user" | grep libOpenCL; then
        echo "The program would not start without OpenCL." >&2
        exit 1
    fi
}
run_against 'path = "../package"'
run_against "git = \"file://$repository\""
