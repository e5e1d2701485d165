"""Anything that a user might hand in."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

WORDS = [
    "pass",
    "fight",
    "house",
    "easy",
    "kyuzo",
    "1 doll",
    "drummer",
    "roma",
    "card",
    "sink",
    "keep",
    "1e3",
    "",
]
EDGES = [-(2**63), -2, -1, 0, 1, 2, 3, 6, 7, 127, 128, 256, 2**31, 2**63, 2**64, 10**30]

scalars = st.one_of(
    st.none(), st.booleans(), st.sampled_from(EDGES), st.floats(), st.sampled_from(WORDS), st.text(max_size=5)
)
json_values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=2),
    max_leaves=6,
)
shapes = st.sampled_from([(), (0,), (1,), (3,), (3, 1), (4,)])
numpy_values = arrays.arrays(arrays.scalar_dtypes(), shapes) | arrays.arrays(arrays.integer_dtypes(), shapes)
anything = (
    json_values | numpy_values | st.sampled_from([object(), b"1", {1}, len, np.uint64(2**64 - 1), (1, 2, 3)])
)


@st.composite
def mutated(draw, original, donors=()):
    """`original` with a few values replaced, dropped, repeated or taken from a donor of the same kind."""
    data = dict(original)
    for key in draw(st.lists(st.sampled_from(sorted(data)), min_size=1, max_size=3, unique=True)):
        kind = draw(st.sampled_from(["junk", "drop", "inside", *["donor"] * 4 * bool(donors)]))
        if kind == "drop":
            del data[key]
        elif kind == "donor":
            data[key] = draw(st.sampled_from(donors)).get(key)
        elif kind == "inside" and isinstance(data[key], dict) and data[key]:
            data[key] = draw(mutated(data[key]))
        elif kind == "inside" and isinstance(data[key], list) and data[key]:
            data[key] = draw(st.lists(st.sampled_from(data[key]) | scalars, max_size=len(data[key]) + 1))
        else:
            data[key] = draw(json_values)
    return data
