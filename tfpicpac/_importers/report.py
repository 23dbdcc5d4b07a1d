"""What an import did."""

from dataclasses import dataclass, field

from tfpicpac._labels import some
from tfpicpac._sources import Skipped
from tfpicpac._terminal import class_table, counted, printable


@dataclass(repr=False)
class ImportReport:
    """The result of `import_data`. Print it for a summary.

    Attributes:
        destination: The database's absolute path.
        format: The format that was read.
        imported: How many records it has.
        class_counts: Images per class name, in label order. Empty if the labels are plain numbers.
        skipped: The `name` and `reason` of each image or row that was left out.
        passed_over: Likewise for files that are not images. Hidden files and system clutter are not listed.
        turned: How many images have an EXIF orientation other than upright.
        shrunk: How many were made smaller.
        reencoded: How many are not stored as their original bytes, the shrunk ones included.
        notes: How the source was understood, where there was a choice.
    """

    destination: str
    format: str
    imported: int = 0
    class_counts: dict[str, int] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    passed_over: list[Skipped] = field(default_factory=list)
    turned: int = 0
    shrunk: int = 0
    reencoded: int = 0
    notes: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        lines = [f"Imported {counted(self.imported, 'image')} into {self.destination}"]
        if self.class_counts:
            lines += class_table(self.class_counts)
        changes = {"Turned upright by EXIF": self.turned, "Shrunk": self.shrunk, "Re-encoded": self.reencoded}
        lines += [f"{change}: {count:,}" for change, count in changes.items() if count]
        lines += self.notes
        if self.passed_over:
            names = some((file.name for file in self.passed_over), 3)
            lines.append(f"Passed over {counted(len(self.passed_over), 'other file')}: {names}")
        if self.skipped:
            lines += [f"Skipped {len(self.skipped):,}:", *(f"  {name}: {reason}" for name, reason in self.skipped)]
        return "\n".join(map(printable, lines))
