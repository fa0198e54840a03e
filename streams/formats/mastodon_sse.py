"""Server-sent events, as the frames that a WebSocket would bring."""


class ServerEvents:
    """Takes a stream's lines in turn. A blank one ends an event, and heartbeats give nothing."""

    def __init__(self) -> None:
        self.event, self.data = b"", bytearray()

    def take(self, line: bytes) -> dict[str, str] | None:
        field, _, value = line.removesuffix(b"\r").partition(b":")
        if field == b"event":
            self.event = value.strip()
        elif field == b"data":
            self.data += value.removeprefix(b" ") + b"\n"
        elif not line.strip():
            event, data = self.event, self.data.rstrip()
            self.event, self.data = b"", bytearray()
            if event:
                return {"event": event.decode(errors="replace"), "payload": data.decode(errors="replace")}
        return None
