import json

from sellsword_training.evaluation import suite


def beside(name, agent):
    return {"against" if name == "condottiere" else "teammates": agent}


def on_no_cluster(address, tasks):
    """Stands in for `on_cluster`. The last task finishes first."""
    for number, task in reversed(list(enumerate(tasks))):
        yield number, task.make()()


def shorten_suites(monkeypatch):
    load = suite.load_suite

    def shortened(name):
        whole = load(name)
        tasks = {task: one.model_copy(update={"games": 2}) for task, one in whole.tasks.items()}
        return whole.model_copy(update={"tasks": tasks})

    monkeypatch.setattr(suite, "load_suite", shortened)


def write_positions(folder, **positions):
    folder.mkdir(exist_ok=True)
    for name, position in positions.items():
        (folder / f"{name}.json").write_text(json.dumps(position))
    return folder
