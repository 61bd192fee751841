"""Lets a trap evaluate an edited expression on the test's real values, without running any of the project's code.

A plain value, such as a number, is used as it is. Any other object is sealed: it gives its stored attributes, its
length and its truth, and raises TypeError at anything else. The trap then fires, which is always safe.
"""

from types import MemberDescriptorType, ModuleType
from typing import Any, NoReturn

PLAIN = frozenset({type(None), bool, int, float, str, bytes})
SIZED = frozenset({list, tuple, dict, set, frozenset})

# The stand-in for each object so far, by its id, so that `is` gives the right answer.
Seen = dict[int, object]


def stand_in(value: object, seen: Seen) -> object:
    """Return what an expression may safely be given in place of the value."""
    if type(value) in PLAIN or value is len:
        return value
    if value is isinstance:
        return _is_instance
    return seen.setdefault(id(value), Sealed(value, seen))


class Sealed:
    """Stands for an object, and answers only what can be known without running the object's code."""

    def __init__(self, value: object, seen: Seen) -> None:
        object.__setattr__(self, "held", (value, seen))

    def __getattribute__(self, name: str) -> object:
        value, seen = _held(self)
        if _in_class(value, "__getattribute__") not in (object.__getattribute__, ModuleType.__getattribute__):
            raise TypeError
        kind = type(_in_class(value, name))
        is_computed = kind is not MemberDescriptorType and any(
            "__get__" in vars(base) for base in kind.__mro__
        )
        if is_computed:  # a property or a method
            raise TypeError
        return stand_in(object.__getattribute__(value, name), seen)

    def __len__(self) -> int:
        value, _ = _held(self)
        if type(value) not in SIZED:
            raise TypeError
        return len(value)

    def __bool__(self) -> bool:
        value, _ = _held(self)
        is_always_true = not (_in_class(value, "__bool__") or _in_class(value, "__len__"))
        return is_always_true or len(self) > 0

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError

    __eq__ = __ne__ = __repr__ = __str__ = __format__ = _refuse


def _held(sealed: Sealed) -> Any:
    return object.__getattribute__(sealed, "held")


def _in_class(value: object, name: str) -> object:
    """Return what the value's class, or a base of it, has under this name."""
    return next((kind.__dict__[name] for kind in type(value).__mro__ if name in kind.__dict__), None)


def _is_instance(value: Any, classes: Any) -> bool:
    """Do what `isinstance` does, but raise TypeError if the value or a class could customize the answer."""
    if type(value) is Sealed:
        value, _ = _held(value)
    kinds = [_held(sealed)[0] for sealed in (classes if type(classes) is tuple else [classes])]
    has_own_answer = _in_class(value, "__class__") is not object.__dict__["__class__"]
    if has_own_answer or any(type(kind) is not type for kind in kinds):
        raise TypeError
    return any(issubclass(type(value), kind) for kind in kinds)
