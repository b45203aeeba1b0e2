#!/usr/bin/env bash
# Trains and evaluates one row of docs/results.md. Running it again resumes.
#   benchmarks/columbia.sh ROW EYES [more flags for xunet evaluate]
# EYES is the folder or zip of eye crops. Everything is written under $OUT (runs/columbia).
# $JUDGE names another judge than the row's own.
set -euo pipefail
usage="usage: $0 ROW EYES (docs/results.md lists the rows)"
row=${1:?$usage} eyes=${2:?$usage} out=${OUT:-runs/columbia}

teacher=(--estimator="$out/teacher")
hardy=--estimator="$out/hardy-teacher"
short=(--config=columbia --config.train.{steps=600,warmup_steps=100,halve_every=400,sheet_every=0})
supervised=("${short[@]}" "$hardy")
keen=--estimator="$out/keen-teacher"
muon=(--config.train.{muon=True,learning_rate=6e-3})
shaken=("$keen" --config.loss.jitter=True --config.sampling.overshoot=0.08,0.25)
brief=("${short[@]}" "${shaken[@]}" "${muon[@]}" --config.train.halve_every=200)
w=0 judge=judge
case $row in
  ours) training=(--config=columbia "$hardy") ;;
  no-erasure-cost) training=(--config=columbia "$hardy" --config.loss.late_erasure=0) ;;
  ours-wide)
    training=(--config=columbia "$hardy" --config.model.channels=64)
    training+=(--config.loss.{late_from=2200,late_erasure=0})
    training+=(--config.train.{steps=5500,halve_every=1100,learning_rate=1.5e-3}) ;;
  thesis) training=(--config=columbia_thesis "${teacher[@]}") w=4 ;;
  thesis-hardy) training=(--config=columbia_thesis "$hardy") w=4 ;;
  thesis-keen) training=(--config=columbia_thesis "$keen") w=4 ;;
  ours-keen)
    training=(--config=columbia "${shaken[@]}" "${muon[@]}" --config.loss.late_from=2000)
    training+=(--config.train.{steps=6000,halve_every=1000}) ;;
  brief) training=("${brief[@]}") ;;
  no-jitter) training=("${brief[@]}" --config.loss.jitter=False) ;;
  no-muon) training=("${short[@]}" "${shaken[@]}") ;;
  thesis-noise-only)
    training=(--config=columbia_thesis --config.loss.{gaze,head}=0) w=4 judge=small-judge ;;
  sted | redirtrans | vecgan) training=(--config="${row}_demo" "${teacher[@]}") ;;
  redirtrans-gan)
    training=(--config=redirtrans_gan_demo --inversion="$out/inversion" "${teacher[@]}") ;;
  short) training=("${supervised[@]}") ;;
  no-head) training=("${supervised[@]}" --config.model.controls=gaze) ;;
  no-vector) training=("${supervised[@]}" --config.model.pose=map) ;;
  no-flow) training=("${supervised[@]}" --config.model.flow=False) ;;
  no-layers) training=("${supervised[@]}" --config.model.rigid=False) ;;
  no-source-channels) training=("${supervised[@]}" --config.model.source_channels=False) ;;
  no-slack) training=("${supervised[@]}" --config.loss.slack=0) ;;
  no-image-prediction)
    training=("${supervised[@]}" --config.loss.slack=0 --config.diffusion.prediction=noise)
    training+=(--config.sampling.steps=32) ;;
  no-shift) training=("${supervised[@]}" --config.diffusion.shift=0) ;;
  no-l1) training=("${supervised[@]}" --config.loss.norm=l2) ;;
  no-angle-losses) training=("${supervised[@]}" --config.loss.{gaze,head}=0) ;;
  no-feature-loss) training=("${supervised[@]}" --config.loss.features=0) ;;
  no-fade-cost) training=("${supervised[@]}" --config.loss.fade=0) ;;
  no-augmentation) training=("${supervised[@]}" --config.train.augment=False) ;;
  no-distortion) training=("${short[@]}" "${teacher[@]}") ;;
  *) echo "$usage" >&2 && exit 2 ;;
esac
[[ ${training[*]} != *"$keen"* ]] || judge=keen-judge
judge=${JUDGE:-$judge}

estimator() {
  [ -d "$out/$1" ] && return
  xunet train --data="$out/data" --workdir="$out/$1-run" "${@:2}"
  xunet export "$out/$1-run" --out="$out/$1"
}
[ -d "$out/data" ] || xunet prepare folder "$eyes" --crop=eye --out="$out/data"
keenly=(--config.train.{muon,distort}=True)
case $judge in
  judge) estimator judge --config=estimator_resnet18 ;;
  small-judge) estimator small-judge --config=estimator_small ;;
  keen-judge)
    estimator keen-judge --config=estimator_resnet18 "${keenly[@]}" \
      --config.train.{steps=2400,learning_rate=2e-3,warmup_steps=50,halve_every=400} ;;
  *) echo "JUDGE must be judge, small-judge or keen-judge." >&2 && exit 2 ;;
esac
small=(--config=estimator_small --config.seed=1 --config.model.width=12)
if [[ ${training[*]} == *"$keen"* ]]; then
  estimator keen-teacher "${small[@]}" "${keenly[@]}" --config.train.{learning_rate=6e-3,halve_every=1400}
elif [[ ${training[*]} == *"$hardy"* ]]; then
  estimator hardy-teacher "${small[@]}" --config.train.distort=True
elif [[ ${training[*]} == *"${teacher[*]}"* ]]; then
  estimator teacher "${small[@]}"
fi

seconds=$out/$row.seconds
! compgen -G "$out/$row-results*" >/dev/null || seconds=/dev/null # a judged row has no steps left
timed() { # adds the CPU seconds of a training to $seconds
  local TIMEFORMAT='%U %S'
  { time xunet train --data="$out/data" "$@" 2>&3; } 3>&2 2>>"$seconds"
}
[ "$row" != redirtrans-gan ] || timed --config=inversion_demo "${teacher[@]}" --workdir="$out/inversion"
timed "${training[@]}" --workdir="$out/$row"
xunet evaluate --checkpoint="$out/$row" --data="$out/data" --estimator="$out/$judge" \
  --out="$out/$row-results${JUDGE:+-$JUDGE}" --pairs=256 --leakage-pairs=0 --w="$w" "${@:3}"
