"""Reads a cache by docs/cache.md and docs/cache-layout.txt alone."""

import re
import struct
from pathlib import Path

import zstandard

LAYOUT = Path(__file__).resolve().parents[2] / "docs/cache-layout.txt"
TYPES = dict(line.split(" = ") for line in LAYOUT.read_text().splitlines())
FIXED = {"bool": "?", "u8": "B", "f32": "<f", "f64": "<d"}


def parted(text):
    """At the commas that are in no bracket."""
    parts, depth = [""], 0
    for letter in text:
        depth += (letter in "([{<") - (letter in ")]}>")
        if letter == "," and not depth:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts]


class Bytes:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, count):
        self.at += count
        return self.data[self.at - count : self.at]

    def whole(self):
        value = shift = 0
        while (byte := self.take(1)[0]) >= 0x80:
            value, shift = value | (byte & 0x7F) << shift, shift + 7
        return value | byte << shift

    def signed(self):
        zigzag = self.whole()
        return zigzag >> 1 ^ -(zigzag & 1)

    def value(self, shape):
        if shape in FIXED:
            return struct.unpack(FIXED[shape], self.take(struct.calcsize(FIXED[shape])))[0]
        if shape in TYPES:
            if " | " not in TYPES[shape]:
                return self.value(TYPES[shape])
            name, _, held = TYPES[shape].split(" | ")[self.whole()].partition(" ")
            return (name, self.value(held)) if held else name
        if repeated := re.fullmatch(r"(\d+)\*(.*)", shape):
            return [self.value(repeated[2]) for _ in range(int(repeated[1]))]
        match shape[0]:
            case "?":
                return self.value(shape[1:]) if self.value("bool") else None
            case "[":
                return [self.value(shape[1:-1]) for _ in range(self.whole())]
            case "(":
                return [self.value(own) for own in parted(shape[1:-1])]
            case "{":
                return {name: self.value(own) for name, own in (it.split(": ", 1) for it in parted(shape[1:-1]))}
        if shape == "text":
            return self.take(self.whole()).decode()
        return {"u": self.whole, "i": self.signed}[shape[0]]()


class Cache:
    def __init__(self, path):
        self.data = Path(path).read_bytes()
        start = int.from_bytes(self.data[-8:], "little")
        self.index = self.value({"start": start, "end": len(self.data) - 8}, "crowd.Index")

    def block(self, span):
        frames = self.data[span["start"] : span["end"] - 16]
        return zstandard.ZstdDecompressor().stream_reader(frames, read_across_frames=True).read()

    def value(self, span, shape):
        block = Bytes(self.block(span))
        value = block.value(shape)
        assert block.at == len(block.data), f"{shape} leaves bytes over"
        return value

    def recipes(self, span):
        block = Bytes(self.block(span))
        columns = [Bytes(block.take(length)) for length in struct.unpack("<7I", block.take(28))]
        other, plan, height, heading, spans, footfalls, slack = columns

        def counted(entry):
            return [entry() for _ in range(other.signed())]

        def trend(column):
            values = [other.signed()]
            while True:
                yield values[-1]
                values.append(column.signed() + 2 * values[-1] - values[-2 if len(values) > 1 else -1])

        def trends(*each):
            return zip(*map(trend, each), strict=False)

        def stretch():
            space, first, keys = other.value("crowd.RootSpace"), other.signed(), trends(plan, height, plan, heading)
            return {"space": space, "first_key": first, "keys": counted(lambda: next(keys))}

        def leg():
            falls = trends(*[footfalls] * 6)
            return counted(lambda: (next(falls), [column.signed() for column in [height] * 2 + [slack] * 4]))

        def recipe():
            own = {"stretches": counted(stretch), "spans": counted(lambda: [spans.signed() for _ in range(5)])}
            own |= {"legs": counted(leg), "layers": other.value("[crowd.Layer]")}
            leans = trends(*[heading] * 4)
            own["leans"] = counted(lambda: next(leans))
            return own | {"support": own["leans"] and other.value("(crowd.Support, i32)")}

        found = counted(recipe)
        assert all(column.at == len(column.data) for column in columns), "a column has bytes over"
        return found
