"""The files that a submission's process reads and writes. The other side is common/labs/job.hpp."""

import io
import struct
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .cases import Case
from .spec import Lab, Parameter, Scratch

VERSION = 2
# A NaN as a float, and no plausible answer as an integer of any width.
POISON = struct.pack("=I", 0x7FC5A5A5)

_NUMBER = struct.Struct("=Q")
_SCALARS = {"int": "=i", "float": "=f"}
_ALLOWANCES = ("allocations", "copies", "streams", "libraries")
_HOST, _DEVICE, _PINNED = range(3)


@dataclass(frozen=True)
class Reply:
    reason: str  # empty unless the call was cut short
    message: str
    line: int
    nanoseconds: int
    arguments: dict[str, bytes]


def poison(size: int) -> bytes:
    return (POISON * (size // len(POISON) + 1))[:size]


def bytes_before(parameter: Parameter, case: Case) -> bytes:
    """Of an output, only the size is passed on."""
    if parameter.name in case.expected:
        return poison(case.expected[parameter.name].nbytes)
    value = case.inputs[parameter.name]
    if isinstance(value, Scratch):
        return poison(value.bytes)
    if parameter.is_array:
        return np.asarray(value).tobytes()
    return struct.pack(_SCALARS[parameter.type], value)


def _memory_of(lab: Lab, parameter: Parameter) -> int:
    if parameter.name in lab.pinned:
        return _PINNED
    return _DEVICE if parameter.is_array and not lab.on_host else _HOST


def encode_calls(lab: Lab, cases: Sequence[Case], is_timed: bool = False) -> bytes:
    parts = [_NUMBER.pack(VERSION), _NUMBER.pack(len(cases))]
    signature = lab.signature
    flags = [is_timed, *(name in lab.allowed for name in _ALLOWANCES)]
    for case in cases:
        parts += map(_NUMBER.pack, [case.lane_seed, *flags, len(signature)])
        for parameter in signature:
            data = bytes_before(parameter, case)
            parts += [_NUMBER.pack(_memory_of(lab, parameter)), _NUMBER.pack(len(data)), data]
    return b"".join(parts)


def decode_replies(lab: Lab, data: bytes) -> list[Reply]:
    """The replies that are whole: the process may have died at any point."""
    stream = io.BytesIO(data)

    def take(size: int) -> bytes:
        if size > len(data) - stream.tell():
            raise EOFError
        return stream.read(size)

    def number() -> int:
        return int(_NUMBER.unpack(take(_NUMBER.size))[0])

    def text() -> str:
        return take(number()).decode(errors="replace")

    replies: list[Reply] = []
    names = [parameter.name for parameter in lab.signature]
    try:
        while True:
            head = (text(), text(), number(), number())
            replies.append(Reply(*head, {name: take(number()) for name in names}))
    except EOFError:
        return replies
