from tests.integrations.commands import python_on_loopback


def test_work_on_a_cluster_equals_local_work():
    print(
        python_on_loopback(
            "-m",
            "pytest",
            "--noconftest",
            "-q",
            "--durations=9",
            "--tb=short",
            "tests/integrations/on_a_cluster.py",
        )
    )
