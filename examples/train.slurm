#!/bin/bash
# One run on one node, which queues itself again until it has finished: sbatch examples/train.slurm
#SBATCH --cpus-per-task=16
#SBATCH --mem=16G
#SBATCH --time=4:00:00
#SBATCH --requeue
#SBATCH --open-mode=append

sellsword train condottiere-base --out runs/long --set workers="$SLURM_CPUS_PER_TASK" \
    --start-or-resume --max-minutes 230 "$@"
status=$?

# 75 means that the time ran out, with the run saved. Any other code but 0 is a failure or a stop by hand.
if [ "$status" = 75 ]; then
    exec scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
