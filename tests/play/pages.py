"""Using the page of `play --browser` as a person does."""

LAPTOP, PHONE = {"width": 1024, "height": 540}, {"width": 400, "height": 740}
CHEAP = {"reduced_motion": "reduce", "device_scale_factor": 0.5}  # Chromium draws without a GPU.
DUEL = "condottiere --players 2 --seed 3 --against heuristic --hints ppo-v0"


def pause(page):
    """Long enough that the next press is not the second half of a double one."""
    page.wait_for_load_state()
    page.clock.fast_forward(600)


def press(page, selector):
    pause(page)
    page.click(selector)


def waiting(page, after=None):
    """The moment and the stage at which the page waits for a person, once the moment is not `after`."""
    test = """after => {
        const { stage, moment } = document.body?.dataset ?? {};
        return stage && stage != "watching" && moment != after && [moment, stage];
    }"""
    return page.wait_for_function(test, arg=after, polling=30).json_value()


def settled(page, after=None):
    """That moment, with every table that is held on the way looked at and left."""
    while (found := waiting(page, after))[1] == "held":
        after = found[0]
        press(page, "#go-on")
    pause(page)
    return found[0]


def middle_of(page, selector):
    box = page.locator(selector).first.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def click(page, action):
    """On the thing itself, or on the button of a move that has none."""
    middle = """action => {
        const thing = document.querySelector(`:is(.legal, #off-table *)[data-move="${action}"]`);
        const box = thing.getBoundingClientRect();
        return [document.body.dataset.moment, box.x + box.width / 2, box.y + box.height / 2];
    }"""
    moment, x, y = page.evaluate(middle, action)
    page.mouse.click(x, y)  # Far cheaper than `page.click`.
    settled(page, after=moment)
