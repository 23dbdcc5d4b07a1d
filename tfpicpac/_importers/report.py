"""What an import did."""

from dataclasses import dataclass, field

from tfpicpac._base.terminal import class_table, counted, mask_table, printable, some
from tfpicpac._sources import Skipped

_PRINTED = 100


@dataclass(repr=False)
class ImportReport:
    """The result of `import_data`. Print it for a summary.

    Attributes:
        destination: The database's absolute path, or the pattern of its files. `tp.dataset` takes either.
        files: Its file or files.
        format: The format that was read.
        imported: How many records it has.
        class_counts: Images per class name, in label order. Empty if the labels are plain numbers.
        object_counts: Objects per class name, crowds included. Empty if there are none.
        mask_counts: How many images have each value in their masks.
        mask_classes: The names of those values, if they have names.
        skipped: The `name` and `reason` of each image or row that was left out.
        label_problems: Likewise for each label that was clipped, mended, dropped or not understood, while its image
            was kept.
        passed_over: Likewise for files that are no part of the data, with what each is, or "unexplained". Hidden
            files, clutter and other splits are not listed.
        turned: How many images have an EXIF orientation other than upright.
        shrunk: How many were made smaller.
        reencoded: How many are not stored as their original bytes, the shrunk ones included.
        notes: How the source was understood, where there was a choice.
    """

    destination: str
    format: str
    imported: int = 0
    class_counts: dict[str, int] = field(default_factory=dict)
    object_counts: dict[str, int] = field(default_factory=dict)
    mask_counts: dict[int, int] = field(default_factory=dict)
    mask_classes: list[str] | None = None
    skipped: list[Skipped] = field(default_factory=list)
    label_problems: list[Skipped] = field(default_factory=list)
    passed_over: list[Skipped] = field(default_factory=list)
    turned: int = 0
    shrunk: int = 0
    reencoded: int = 0
    notes: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        objects = f" with {counted(sum(self.object_counts.values()), 'object')}" if self.object_counts else ""
        lines = [f"Imported {counted(self.imported, 'image')}{objects} into {self.destination} (format {self.format})"]
        if self.class_counts:
            lines += class_table(self.class_counts, self.object_counts)
        if self.mask_counts:
            lines += mask_table(self.mask_counts, self.mask_classes)
        changes = {"Turned upright by EXIF": self.turned, "Shrunk": self.shrunk, "Re-encoded": self.reencoded}
        lines += [f"{change}: {count:,}" for change, count in changes.items() if count]
        lines += self.notes
        if self.passed_over:
            names = some((file.name for file in self.passed_over), 3)
            lines.append(f"Passed over {counted(len(self.passed_over), 'other file')}: {names}")
        for title, field_name in (("Skipped", "skipped"), ("Problems with labels", "label_problems")):
            if found := getattr(self, field_name):
                lines.append(f"{title} ({len(found):,}):")
                lines += [f"  {name}: {reason}" for name, reason in found[:_PRINTED]]
                if len(found) > _PRINTED:
                    lines.append(f"  and {len(found) - _PRINTED:,} more; report.{field_name} and --json have them all")
        return "\n".join(map(printable, lines))
