"""The folders that runs and sweeps leave. Reading one needs none of training's libraries."""
