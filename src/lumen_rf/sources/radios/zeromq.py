"""`zmq:ADDRESS`: the samples that a GNU Radio flowgraph sends to a ZMQ PUB Sink."""

import struct

import numpy as np
from numpy.typing import NDArray

from lumen_rf.errors import LumenError, require_extra
from lumen_rf.sources.base import SourceOptions
from lumen_rf.sources.formats import describe, parse_format
from lumen_rf.sources.radios.radio import READ_TIMEOUT_S, Radio, RadioError, Reading

QUEUED_MESSAGES = 500
LARGEST_MESSAGE_BYTES = 64 << 20

_TAG_HEADER = struct.Struct("<3sQQ")
"""With Pass Tags on, gr-zeromq starts a message with a mark, the item's offset and the number of tags."""
_TAG_MARK = b"\xf0\x5f\x01"


class ZmqRadio(Radio):
    """Subscribes to everything at the address. The flowgraph may start later, stop, and come back."""

    def __init__(self, what: str, options: SourceOptions) -> None:
        require_extra("zmq", "zmq")
        super().__init__(options.center_hz)
        address = what.removeprefix("zmq:")
        self._address = address if "://" in address else f"tcp://{address}"
        self._wire_dtype = parse_format(options.format or "cf32", what)
        self.dtype = self._wire_dtype.newbyteorder("=")
        self.info = describe(what, self._wire_dtype, None, options)
        try:
            self._start()
        except RadioError as error:
            raise LumenError(f"{what}: {error}; write it like zmq:tcp://127.0.0.1:5555") from None
        finally:
            self.close()

    def close(self) -> None:
        self._socket.close(linger=0)

    def _start(self) -> None:
        import zmq

        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.SUB)
        self._socket.set(zmq.RCVHWM, QUEUED_MESSAGES)
        self._socket.set(zmq.MAXMSGSIZE, LARGEST_MESSAGE_BYTES)
        self._socket.set(zmq.RCVTIMEO, round(READ_TIMEOUT_S * 1000))
        self._socket.subscribe(b"")
        self._pending = np.empty((0, 2), self.dtype)
        self._due: int | None = None
        try:
            self._socket.connect(self._address)
        except zmq.ZMQError as error:
            raise RadioError(f"cannot connect ({error.strerror})") from None

    def _read(self, into: NDArray) -> Reading:
        import zmq

        skipped = None
        if not len(self._pending):
            try:
                *_key, message = self._socket.recv_multipart(copy=False)
            except zmq.Again:
                return Reading()
            skipped = self._unpack(message.buffer)
        count = min(len(into), len(self._pending))
        into[:count], self._pending = self._pending[:count], self._pending[count:]
        return Reading(count, skipped=skipped)

    def _unpack(self, message: memoryview) -> int | None:
        """Make a message's samples pending, and say how many went missing before it, if that is known."""
        offset = None
        if message[:3] == _TAG_MARK and len(message) >= _TAG_HEADER.size:
            _, first, tags = _TAG_HEADER.unpack_from(message)
            if tags == 0:
                offset, message = first, message[_TAG_HEADER.size :]
            elif tags < 1 << 16:  # More means samples that happen to look like the mark.
                return None  # Where its tags end is unknown, so the next offset counts it as lost.
        if len(message) % (2 * self.dtype.itemsize):
            raise RadioError(
                f"messages do not hold whole {self.info.format} samples; check --format, "
                "and that one item of the sink is one I and Q pair"
            )
        self._pending = np.frombuffer(message, self._wire_dtype).reshape(-1, 2)
        due, self._due = self._due, None if offset is None else offset + len(self._pending)
        return None if offset is None or due is None or offset < due else offset - due
