# Loaded by every suite.
bats_require_minimum_version 1.5.0
ROOT=${BASH_SOURCE[0]%/*}/..
PATH=$ROOT:$ROOT/build/workloads:$ROOT/build/tools:$PATH
