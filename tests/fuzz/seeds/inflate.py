"""Each kind of contents, to be deflated in each way, and as streams that are deflated already."""

import zlib

import deflated

IS_A_STREAM = b"\xff"


def seeds():
    for plain in deflated.contents(12_000).values():
        for choice in (0, 1, 6, 9, 16, 26, 36, 46):
            yield bytes([choice]) + plain
        for size in (40, 900, len(plain)):
            for stream in deflated.streams(plain[:size], -zlib.MAX_WBITS):
                yield IS_A_STREAM + stream
