"""Whatever one side sends, the other gets back equal and of the same type."""

import contextlib
import os
import socket
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doubleunder_worker.protocol import Trap
from doubleunder_worker.wire import Channel, decode, decode_all, encode, message
from tests.harness.support import needs_linux


@message
@dataclass(frozen=True)
class Parcel:
    content: object


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
VALUES = st.recursive(
    SCALARS
    | st.just("\udcff is from a path that isn't UTF-8")
    | st.just(Trap("a.py", "default", 3, ("n", "1"))),
    lambda inner: (
        st.lists(inner)
        | st.lists(inner).map(tuple)
        | st.dictionaries(SCALARS | st.tuples(SCALARS, SCALARS), inner)
        | st.builds(Parcel, inner)
    ),
    max_leaves=10,
)


@given(VALUES)
def test_a_value_comes_back_as_it_was(value):
    assert repr(decode(encode(value))) == repr(value)


@pytest.mark.parametrize("kind", [set, frozenset])
def test_a_set_keeps_its_type(kind):
    back = decode(encode(kind([1, ("a", 2)])))
    assert (type(back), back) == (kind, {1, ("a", 2)})


def test_a_line_that_was_cut_short_is_left_out():
    assert decode_all(encode(Parcel("a\nb")) + encode(2) + encode(Parcel(3))[:-3]) == (Parcel("a\nb"), 2)


def test_a_class_that_is_no_message_is_refused():
    with pytest.raises(TypeError, match="range"):
        encode([range(3)])


@needs_linux
def test_a_channel_carries_messages_in_order_and_a_descriptor_with_them():
    ours, theirs = (Channel(end.detach()) for end in socket.socketpair())
    reading, writing = os.pipe()
    with contextlib.closing(ours), open(reading, "rb") as pipe:
        assert not ours.has_message(0)
        theirs.send("first")
        theirs.send(Parcel("second"), writing)
        theirs.close()
        os.close(writing)
        assert [ours.receive(), ours.receive()] == ["first", Parcel("second")]
        with open(ours.take_descriptor(), "wb") as received:
            received.write(b"through")
        assert pipe.read() == b"through"
        with pytest.raises(EOFError):
            ours.receive()
