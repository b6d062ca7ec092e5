from solvbench.entries.versions import describe_version_differences


def test_equal_versions_give_empty_description():
    assert describe_version_differences({"numpy": "2.4"}, {"numpy": "2.4"}) == ""


def test_changed_and_one_sided_versions_are_listed():
    stored = {"numpy": "2.4", "scipy": "1.17", "jax": "0.10"}
    current = {"numpy": "2.4", "scipy": "1.18", "torch": "2.13"}
    assert describe_version_differences(stored, current).partition(": ")[2] == (
        "scipy 1.17 -> 1.18, jax 0.10 -> not recorded, torch not recorded -> 2.13."
    )
