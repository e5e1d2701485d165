"""Speed, beside the peers. Run it on an idle machine: make bench"""

import sellsword_training  # noqa: F401  # Before torch, to set how its threads wait.
