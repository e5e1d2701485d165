"""How Ray is started inside the namespace. As a program, it runs the given example on such a Ray."""

import os
import runpy
import socket
import sys

import ray

MEMORY = 200 * 2**20  # For a node's object store.


def check_confined():
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"] or os.environ.get("RAY_USAGE_STATS_ENABLED") != "0":
        raise RuntimeError("Ray may be started only by way of python_on_loopback")


if __name__ == "__main__":
    check_confined()
    ray.init(
        "local", include_dashboard=False, _node_ip_address="127.0.0.1", num_cpus=1, object_store_memory=MEMORY
    )
    runpy.run_path(sys.argv[1], run_name="__main__")
