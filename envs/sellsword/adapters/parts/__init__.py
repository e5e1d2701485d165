"""What the environments are built from."""
