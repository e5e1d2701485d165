"""The contract test for games."""
