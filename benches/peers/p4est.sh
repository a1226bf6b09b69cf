#!/usr/bin/env bash
# Times p4est on the meshes of configs/performance.toml, on one thread.
# On Debian or Ubuntu it needs libp4est-dev and libopenmpi-dev.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

cargo build --release --package hashmesh-cli
for dim in 2 3; do
  mpicc -O3 -march=native -DDIM=$dim benches/peers/p4est_faces.c -lp4est -lsc -lm -o "$work/p4est$dim"
done

while read -r name kind dim base options; do
  # shellcheck disable=SC2086 # The options are several words.
  cargo run --quiet --release --package hashmesh-cli -- \
    generate "$kind" --dim "$dim" --base "$base" $options -o "$work/$name.csv" >/dev/null
  echo "$name: $(OMPI_MCA_btl=self OMPI_MCA_ess_singleton_isolated=1 "$work/p4est$dim" "$base" <"$work/$name.csv")"
done <<'MESHES'
small  random 2 256 --levels 2 --percent 20
dense  random 2 256 --levels 4 --percent 20
sparse random 2 256 --levels 5 --percent 1
fronts fronts 2 128 --levels 7 --count 40
deep   fronts 2 16  --levels 14 --count 2
shells fronts 3 16  --levels 5 --count 6
MESHES
