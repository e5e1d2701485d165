"""Running jobs on a Ray cluster. Agents travel as objects and run folders as bytes, so no files need be shared."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from sellsword_training.cluster import Files, Task, connected, on_cluster, pack, unpack
from sellsword_training.runs.job import Job
from sellsword_training.runs.launch import Outcomes
from sellsword_training.runs.running import run
from sellsword_training.storage.run_folder import RunFolder
from sellsword_training.studies.run import Run


def run_on_cluster(address: str, jobs: Sequence[Job]) -> Outcomes:
    with connected(address), ExitStack() as held:
        for job in jobs:
            held.enter_context(job.folder.claimed(job.resume))
        tasks = [as_task(job) for job in jobs]
        for number, outcome in held.enter_context(closing(on_cluster(address, tasks))):
            yield number, outcome if isinstance(outcome, Exception) else bring_home(jobs[number], outcome)


def as_task(job: Job) -> Task[Run]:
    """A node's GPUs may be meant for others, so a job uses them only if it asks, and then reserves one a worker."""
    job = replace(job, device="cpu" if job.device == "auto" else job.device)

    def from_the_last_save() -> Callable[..., Run]:
        sent = pack(job.folder.path, job.folder.files_to_resume())
        return partial(_run_in_scratch, replace(job, resume=bool(sent)), sent)

    gpus = job.num_workers * job.device.startswith("cuda")
    return Task(from_the_last_save, job.num_workers * job.threads, gpus, partial(_keep_save, job))


def _run_in_scratch(job: Job, sent: Files, send: Callable[[Files], None]) -> Run:
    with tempfile.TemporaryDirectory(prefix="sellsword-") as scratch:
        unpack(Path(scratch), sent)
        folder = RunFolder(scratch)
        known = {file: _version_of(file) for file in folder.files_to_resume() if file != folder.config}

        def send_changes() -> None:
            """In an order in which they are safe to write."""
            files = [*folder.files_to_resume(), *folder.tensorboard.glob("*")]
            files.insert(1, folder.manifest_file)
            changed = [file for file in files if file.exists() and _version_of(file) != known.get(file)]
            known.update({file: _version_of(file) for file in changed})
            send(pack(folder.path, changed))

        try:
            return run(replace(job, folder=folder, home=job.folder.path, after_save=send_changes))
        finally:
            if curves := [*folder.tensorboard.glob("*")]:  # They are whole only now.
                send(pack(folder.path, curves))


def _version_of(file: Path) -> tuple[int, int, int]:
    """A file is either replaced or appended to."""
    return (found := file.stat()).st_ino, found.st_size, found.st_mtime_ns


def _keep_save(job: Job, files: Files) -> None:
    if job.folder.config.name in files:  # The first save of each start.
        job.folder.begin(job.recipe.plain(), job.manifest)
    unpack(job.folder.path, files)


def bring_home(job: Job, finished: Run) -> Run:
    if finished.evaluations:
        job.folder.write_results(finished.evaluations)
    return replace(finished, folder=job.folder.path)
