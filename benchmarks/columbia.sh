#!/usr/bin/env bash
# Trains and evaluates one row of docs/results.md. Running it again resumes.
#   benchmarks/columbia.sh ROW EYES [more flags for xunet evaluate]
# EYES is the folder or zip of eye crops. Everything is written under $OUT (runs/columbia).
set -euo pipefail
usage="usage: $0 ROW EYES (docs/results.md lists the rows)"
row=${1:?$usage} eyes=${2:?$usage} out=${OUT:-runs/columbia}

teacher=(--estimator="$out/teacher")
short=(--config=columbia --config.train.{steps=600,warmup_steps=100,halve_every=400,sheet_every=0})
short+=(--config.sampling.overshoot=0,0)
sharp=("${short[@]}" "${teacher[@]}")
short+=(--config.diffusion.pose_offset=0 --config.loss.{slack=0,fade=0.3,head=0.05})
supervised=("${short[@]}" "${teacher[@]}")
w=0 judge=small-judge
case $row in
  ours) training=(--config=columbia "${teacher[@]}") judge=judge ;;
  thesis) training=(--config=columbia_thesis "${teacher[@]}") w=4 judge=judge ;;
  thesis-noise-only) training=(--config=columbia_thesis --config.loss.{gaze,head}=0) w=4 ;;
  sted | redirtrans | vecgan) training=(--config="${row}_demo" "${teacher[@]}") judge=judge ;;
  redirtrans-gan)
    training=(--config=redirtrans_gan_demo --inversion="$out/inversion" "${teacher[@]}") judge=judge ;;
  sharp) training=("${sharp[@]}") judge=judge ;;
  no-slack) training=("${sharp[@]}" --config.loss.slack=0) judge=judge ;;
  offset) training=("${supervised[@]}" --config.diffusion.pose_offset=6) judge=judge ;;
  no-offset) training=("${supervised[@]}") judge=judge ;;
  short) training=("${supervised[@]}") ;;
  no-head) training=("${supervised[@]}" --config.model.controls=gaze) ;;
  no-vector) training=("${supervised[@]}" --config.model.pose=map) ;;
  no-flow) training=("${supervised[@]}" --config.model.flow=False) ;;
  no-source-channels) training=("${supervised[@]}" --config.model.source_channels=False) ;;
  no-image-prediction) training=("${supervised[@]}" --config.diffusion.prediction=noise) ;;
  no-shift) training=("${supervised[@]}" --config.diffusion.shift=0) ;;
  no-l1) training=("${supervised[@]}" --config.loss.norm=l2) ;;
  no-angle-losses) training=("${supervised[@]}" --config.loss.{gaze,head}=0) ;;
  no-feature-loss) training=("${supervised[@]}" --config.loss.features=0) ;;
  no-fade-cost) training=("${supervised[@]}" --config.loss.fade=0) ;;
  no-augmentation) training=("${supervised[@]}" --config.train.augment=False) ;;
  *) echo "$usage" >&2 && exit 2 ;;
esac

estimator() {
  [ -d "$out/$1" ] && return
  xunet train --data="$out/data" --workdir="$out/$1-run" "${@:2}"
  xunet export "$out/$1-run" --out="$out/$1"
}
[ -d "$out/data" ] || xunet prepare folder "$eyes" --crop=eye --out="$out/data"
estimator $judge --config="$([ $judge = judge ] && echo estimator_resnet18 || echo estimator_small)"
estimator teacher --config=estimator_small --config.seed=1 --config.model.width=12

timed() { # adds the CPU seconds of a training to $row.seconds
  local TIMEFORMAT='%U %S'
  { time xunet train --data="$out/data" "$@" 2>&3; } 3>&2 2>>"$out/$row.seconds"
}
[ "$row" != redirtrans-gan ] || timed --config=inversion_demo "${teacher[@]}" --workdir="$out/inversion"
timed "${training[@]}" --workdir="$out/$row"
xunet evaluate --checkpoint="$out/$row" --data="$out/data" --estimator="$out/$judge" \
  --out="$out/$row-results" --pairs=256 --leakage-pairs=0 --w="$w" "${@:3}"
