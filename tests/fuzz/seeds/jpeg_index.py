"""JPEGs with their own indexes, and with their neighbours'."""

import struct

from seeds.jpeg_decoder import baseline_files, choices

from tfpicpac import _core

UNSEALED = 32


def seeds():
    indexed = [(file, index) for file in baseline_files() if (index := _core.jpeg.build_seek_index(file))]
    for i, choice in enumerate(choices(len(indexed))):
        file, own = indexed[i]
        for index in (own, indexed[i - 1][1]):
            points = index[12:-4]
            for insets in (choice[:4], bytes(4)):
                yield insets + choice[4:] + index[4:6] + struct.pack("<H", len(points)) + points + file
        yield choice[:4] + bytes([choice[4] | UNSEALED]) + struct.pack("<HH", 0, len(own)) + own + file
