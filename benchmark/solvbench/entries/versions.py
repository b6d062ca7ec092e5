"""Comparison of the library versions that two runs recorded."""

from collections.abc import Mapping


def describe_version_differences(stored: Mapping[str, str], current: Mapping[str, str]) -> str:
    """Name the libraries whose versions differ between a stored entry and a new run.

    Parameters
    ----------
    stored : mapping of str to str
        Versions by library name, from the stored entry's ``software``.
    current : mapping of str to str
        The same for the new run. A library that only one side records is listed too.

    Returns
    -------
    str
        One sentence, or an empty string if all versions agree.
    """
    differences = [
        f"{name} {stored.get(name, 'not recorded')} -> {current.get(name, 'not recorded')}"
        for name in {**stored, **current}
        if stored.get(name) != current.get(name)
    ]
    if not differences:
        return ""
    return f"Versions that differ (entry -> new run): {', '.join(differences)}."
