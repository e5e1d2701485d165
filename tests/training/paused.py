"""The `sellsword` command, which waits at an update to let a test act: paused.py UPDATE WORD...

Each process that trains prints a line before that update of its own, and goes on when its run is asked to stop.
"""

import itertools
import sys
import time

from sellsword_training.cli import main
from sellsword_training.runs.updates import Updates

make_all = Updates.make_all


def make_all_with_a_pause(updates):
    model, stop = updates._model, updates._signalled
    update, numbers = model.train, itertools.count(1)

    def paused_update():
        if next(numbers) == int(sys.argv[1]):
            print("paused", flush=True)
            while not stop.is_set():  # Not `stop.wait()`, which would miss a signal sent to another thread.
                time.sleep(0.01)
        return update()

    model.train = paused_update
    return make_all(updates)


Updates.make_all = make_all_with_a_pause  # A sweep's processes import this file too.

if __name__ == "__main__":
    sys.exit(main(sys.argv[2:]))
