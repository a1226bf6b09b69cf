#!/usr/bin/env bash
# Runs the adaptation benchmark on one thread, with p4est_balance beside our balance.
# On Debian or Ubuntu it needs libp4est-dev and libopenmpi-dev.
set -euo pipefail
cd "$(dirname "$0")/../.."
export P4EST_BALANCE=$PWD/target/p4est_balance
mkdir -p target
for dim in 2 3; do
  mpicc -O3 -march=native -DDIM=$dim benches/peers/p4est_balance.c -lp4est -lsc -o "$P4EST_BALANCE$dim"
done
RAYON_NUM_THREADS=1 cargo bench --package hashmesh-benches --bench adapt -- "$@"
