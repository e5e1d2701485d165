"""Tables for a terminal, a page, a notebook and pandas. This package knows no kind of result."""
