"""Writes the requests that the probe's Requests.java reads."""

from collections.abc import Collection, Sequence
from struct import pack
from typing import Final

from everypath.model.options import Options
from everypath.model.plans import Plan, Policy

_LONG: Final = 1 << 63


def compile_request(file: str, root: str, class_path: Sequence[str], output: str) -> bytes:
    return b"c" + _text(file) + _text(root) + _texts(class_path) + _text(output)


def spots_request(class_files: Sequence[str]) -> bytes:
    return b"s" + _texts(class_files)


def open_request(
    class_path: Sequence[str], class_name: str, method: str, arguments: Sequence[str], covers: bool
) -> bytes:
    names = _text(class_name) + _text(method)
    return b"o" + _texts(class_path) + names + _texts(arguments) + pack("?", covers)


def run_request(plan: Plan, options: Options, *, fresh: bool, has_new_sites: bool) -> bytes:
    """The probe remembers the racy sites, so they are sent only if they are new."""
    inputs = {name: value for name, value in plan.inputs.items() if isinstance(value, int)}
    return b"".join(
        (
            b"r\1" + _texts(plan.racy) if has_new_sites else b"r\0",
            _numbers(plan.prefix),
            _bytes(plan.asleep.to_bytes(plan.asleep.bit_length() // 8 + 1, "little", signed=True)),
            _texts(plan.schedule),
            _numbers(plan.choices),
            _texts(inputs),
            *map(_long, inputs.values()),
            _policy(plan.policy),
            _long(plan.seed),
            pack(">d???", plan.seconds, fresh, plan.traced, plan.variables),
            _long(min(options.max_steps, _LONG - 1)),
            pack(">d??", options.slack, options.keep_going, options.outside),
        )
    )


def _policy(policy: Policy | None) -> bytes:
    if policy is None:
        return b"\0"
    texts = _text(policy.redraw.name) + _text(policy.hold or "")
    return b"\1" + _numbers(policy.demote_at) + _long(policy.seed) + texts


def _long(number: int) -> bytes:
    return (number % (2 * _LONG)).to_bytes(8)


def _numbers(numbers: Collection[int]) -> bytes:
    return pack(f">{len(numbers) + 1}i", len(numbers), *numbers)


def _texts(texts: Collection[str]) -> bytes:
    return len(texts).to_bytes(4) + b"".join(map(_text, texts))


def _text(text: str) -> bytes:
    return _bytes(text.encode(errors="replace"))


def _bytes(data: bytes) -> bytes:
    return len(data).to_bytes(4) + data
