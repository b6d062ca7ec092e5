"""Range checks of numeric arguments."""

from numbers import Real

from .errors import InputError


def validate_number(name: str, value: object, minimum: float, maximum: float) -> float:
    """Check that a value is a real number in a closed range.

    Parameters
    ----------
    name : str
        The parameter's name and unit, for the error message.
    value : object
        The value to check. NaN and Booleans are invalid.
    minimum, maximum : float
        The inclusive bounds.

    Returns
    -------
    float
        The value.

    Raises
    ------
    InputError
        If the value is not a number in the range.
    """
    if isinstance(value, Real) and type(value) is not bool and minimum <= float(value) <= maximum:
        return float(value)
    raise InputError(f"{name} must be a number from {minimum:g} to {maximum:g}, not {value!r}.")


def validate_field(
    instance: object, field_name: str, minimum: float, maximum: float, label: str | None = None
) -> None:
    """Apply `validate_number` to a field of a frozen dataclass, and store it as a float.

    Parameters
    ----------
    instance : object
        The dataclass instance, during its ``__post_init__``.
    field_name : str
        The field to check.
    minimum, maximum : float
        The inclusive bounds.
    label : str, optional
        The name in the error message; by default `field_name`.
    """
    value = validate_number(label or field_name, getattr(instance, field_name), minimum, maximum)
    object.__setattr__(instance, field_name, value)
