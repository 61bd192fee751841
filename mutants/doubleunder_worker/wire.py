"""Turns messages into lines of JSON and back. It is the one format that the controller and its workers use.

A message is a frozen dataclass or a named tuple that is marked with `@message`. It travels under the name of its
class, because the two sides load this package under different names, and perhaps in different Pythons.

A tuple is a JSON list. Any other container, and any message, is an object with one key: the name of its type.
"""

import array
import json
from _socket import SOL_SOCKET, socket  # the C class, whose methods no test can replace
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

T = TypeVar("T")
SCALARS = frozenset({type(None), bool, int, float, str})
RECEIVE_BYTES = 2**16

# These are bound now, since a test may mock the json module while a worker is reporting on it.
_to_json = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode
_from_json = json.JSONDecoder().decode

_field_names: dict[type, tuple[str, ...]] = {}
_builders: dict[str, Callable[..., Any]] = {"bytes": lambda text: text.encode("latin-1")}
_CONTAINERS = {kind.__name__: kind for kind in (list, set, frozenset, dict)}


def message(kind: type[T]) -> type[T]:
    """Let instances of a dataclass or a named tuple be sent."""
    assert kind.__name__ not in _builders, f"two messages are called {kind.__name__}"
    if is_dataclass(kind):
        _field_names[kind] = tuple(field.name for field in fields(kind))
    else:
        _field_names[kind] = kind._fields  # type: ignore[attr-defined]
    _builders[kind.__name__] = kind
    return kind


def encode(value: object) -> bytes:
    """Return the value as one line, with its line end."""
    return _to_json(_flattened(value)).encode() + b"\n"


def decode(line: bytes) -> Any:
    """Return the value that `encode` made this line from."""
    return _restored(_from_json(line.decode()))


def decode_all(lines: bytes) -> tuple[Any, ...]:
    """Return the value of each whole line. The last line is left out if its writer was cut short."""
    whole = lines.split(b"\n")[:-1]
    return tuple(decode(b"[" + b",".join(whole) + b"]"))


def select_lines(lines: bytes, *kinds: type) -> bytes:
    """Return the whole lines that hold these kinds of message. That is far quicker than decoding them all."""
    starts = tuple(b'{"%s":' % kind.__name__.encode() for kind in kinds)
    return b"".join(line + b"\n" for line in lines.split(b"\n")[:-1] if line.startswith(starts))


def _flattened(value: Any) -> Any:
    kind = type(value)
    if kind in SCALARS:
        return value
    if kind is tuple:
        return [_flattened(item) for item in value]
    if kind in _field_names:
        return {kind.__name__: [_flattened(getattr(value, name)) for name in _field_names[kind]]}
    if isinstance(value, dict):
        return {"dict": _flattened(tuple(value.items()))}
    if kind in (list, set, frozenset):
        return {kind.__name__: _flattened(tuple(value))}
    if kind is bytes:
        return {"bytes": [value.decode("latin-1")]}
    if isinstance(value, str | int | float):  # JSON writes a subclass as its base
        return value
    raise TypeError(f"a {kind.__name__} can't be sent, as it isn't marked with @message")


def _restored(data: Any) -> Any:
    if type(data) is list:
        return tuple([item if type(item) in SCALARS else _restored(item) for item in data])
    if type(data) is dict:
        [(name, parts)] = data.items()
        if name in _CONTAINERS:
            return _CONTAINERS[name](_restored(parts))
        return _builders[name](*_restored(parts))
    return data


class Channel:
    """Carries messages, and file descriptors with them, over one end of a Unix socket pair."""

    def __init__(self, descriptor: int) -> None:
        """Take over the descriptor, which `close` will close."""
        self._socket = socket(fileno=descriptor)
        self._unread = bytearray()
        self._descriptors: list[int] = []

    def send(self, value: object, descriptor: int | None = None) -> None:
        """Send a message, and perhaps a descriptor for the other side's `take_descriptor`."""
        line = encode(value)
        self._socket.settimeout(None)
        if descriptor is not None:
            from _socket import SCM_RIGHTS  # Windows has none

            rights = (SOL_SOCKET, SCM_RIGHTS, array.array("i", [descriptor]))
            sent = self._socket.sendmsg([line], [rights])
            line = line[sent:]
        if line:
            self._socket.sendall(line)

    def has_message(self, seconds: float | None) -> bool:
        """Wait for a whole message, for as long as it takes if `seconds` is None.

        Raises EOFError or ConnectionError if the other side has gone.
        """
        self._socket.settimeout(seconds)
        is_whole = b"\n" in self._unread
        while not is_whole:
            try:
                data, extras, _, _ = self._socket.recvmsg(RECEIVE_BYTES, RECEIVE_BYTES // 256)
            except (TimeoutError, BlockingIOError):
                return False
            if not data:
                raise EOFError
            for _, _, packed in extras:
                self._descriptors += array.array("i", packed)
            self._unread += data
            is_whole = b"\n" in data
        return True

    def receive(self) -> Any:
        """Wait for the next message, and return it. Raises as `has_message` does."""
        self.has_message(None)
        line, _, self._unread = self._unread.partition(b"\n")
        return decode(bytes(line))

    def take_descriptor(self) -> int:
        """Return the descriptor that came with a message which has been received."""
        return self._descriptors.pop(0)

    def fileno(self) -> int:
        return self._socket.fileno()

    def close(self) -> None:
        self._socket.close()
