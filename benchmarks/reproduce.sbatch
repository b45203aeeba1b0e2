#!/usr/bin/env bash
#SBATCH --job-name=xunet
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=24:00:00
#SBATCH --signal=TERM@300
#
# The thesis's experiment, from the HDF5 file to table 5.3. Submitting it again resumes.
#   xunet download    # once, on a machine with the network and the same home folder
#   sbatch benchmarks/reproduce.sbatch GazeCapture.h5 [CONFIG]
set -euo pipefail
source=${1:?give the HDF5 file} config=${2:-thesis} out=${OUT:-runs}
export HF_HUB_OFFLINE=1
data=--data="$out/data"

[ -d "$out/data" ] || xunet prepare gazecapture "$source" --out="$out/data"
srun xunet train --config=estimator_vgg "$data" --workdir="$out/vgg"
srun xunet train --config=estimator_resnet "$data" --workdir="$out/resnet"
srun xunet train --config="$config" "$data" --estimator="$out/vgg" --workdir="$out/$config"
xunet evaluate --checkpoint="$out/$config" "$data" --estimator="$out/resnet" \
  --out="$out/$config-results"
