"""All the speed benchmarks. Each part has its own process, so that no library's threads outlive it."""

import subprocess
import sys

if __name__ == "__main__":
    for part in ("stepping", "opponents", "training", "workers", "tables", "footprint"):
        subprocess.run([sys.executable, "-W", "ignore", "-m", f"benchmarks.{part}"], check=True)
