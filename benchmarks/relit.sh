#!/usr/bin/env bash
# configs/gazecapture.py, only narrowed and shortened, on 128 px pairs whose light and background
# differ (docs/results.md). Running it again resumes.
#   benchmarks/relit.sh PORTRAITS
set -euo pipefail
portraits=${1:?usage: $0 PORTRAITS} out=${OUT:-runs/relit}
data=--data="$out/data"

[ -d "$out/data" ] ||
  xunet prepare portraits "$portraits" --relight --settings=5 --frames=4 --out="$out/data"
for seed in 0 1; do
  xunet train --config=estimator_small "$data" --workdir="$out/estimator-$seed" \
    --config.seed=$seed --config.model.width=8 --config.data.{image_size=128,equalise=True} \
    --config.train.{steps=1200,halve_every=400}
done
time xunet train --config=gazecapture "$data" --workdir="$out/model" --estimator="$out/estimator-1" \
  --config.model.{patch=4,channels=32,multipliers='(1,1,1,1)',blocks=1,embedding=64} \
  --config.model.{attention_levels='(3,)',heads=2,groups=8} \
  --config.train.allow_cpu=True \
  --config.train.{steps=1200,batch_size=8,learning_rate=2e-3,warmup_steps=100,halve_every=500}
xunet evaluate --checkpoint="$out/model" "$data" --estimator="$out/estimator-0" \
  --out="$out/results" --pairs=128 --leakage-pairs=0
