"""Pin the code as it is now as a release: python -m tests.releases.add NAME

This stores a file of every format, and the output of NAME/program.py. docs/contributing.md says what to write first.
"""

import json
import shutil
import sys
import tempfile
from contextlib import chdir, contextmanager
from pathlib import Path

from tests.helpers import ROOT, run_python


@contextmanager
def copy_of(release):
    with tempfile.TemporaryDirectory() as scratch:
        yield shutil.copytree(release, Path(scratch, "copy"))


def output_of_part(release, *part):
    with copy_of(release) as folder:
        return json.loads(run_python("program.py", *part, cwd=folder))


def add_files(release):
    """They are made in a copy, since a run stores the absolute path of each file that it names."""
    from tests.releases.formats import store_files

    with copy_of(release) as folder, chdir(folder):
        store_files()
        shutil.copytree("files", release / "files")


def add_output(release):
    output = {part: output_of_part(release, part) for part in output_of_part(release)}
    (release / "output").mkdir()
    for part, found in output.items():
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in found.items())
        (release / "output" / f"{part}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    release = ROOT / "tests" / "releases" / sys.argv[1]
    add_files(release)
    add_output(release)
