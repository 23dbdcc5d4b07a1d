"""What `import_data(copy=False)` adds to an import: the images stay where they are."""

from tfpicpac._base.terminal import counted
from tfpicpac._records.links import Link
from tfpicpac._sources.files import InMemoryFile
from tfpicpac._sources.reading.model import COPY_INSTEAD, Sample


def refuse_changes(**options: object) -> None:
    """Raises for any of these options of `import_data` that is given."""
    for name, value in options.items():
        if value:
            raise ValueError(f"{name} changes images, but linked ones stay as they are; drop it, or {COPY_INSTEAD}")


def link_image(sample: Sample, image: bytes) -> dict[bytes, Link]:
    files = [sample.path] if sample.embedded else [sample.path, *sample.images.values()]
    if any(isinstance(file, InMemoryFile) for file in files):
        raise ValueError(f"{sample.place} has an image in memory, which cannot be linked; {COPY_INSTEAD}")
    if not sample.embedded:
        return {image: Link(sample.path)}
    if sample.offset is None:
        raise ValueError(
            f"{sample.path} holds its images compressed or as text, so they cannot be linked; {COPY_INSTEAD}"
        )
    return {image: Link(sample.path, sample.offset)}


def link_named(sample: Sample, name: str, image: bytes) -> dict[bytes, Link]:
    """One that lies compressed beside the sample's own image is stored."""
    if not isinstance(sample.images[name], InMemoryFile):
        return {image: Link(sample.images[name])}
    offset = sample.offsets.get(name)
    return {} if offset is None else {image: Link(sample.path, offset)}


def describe(count: int, copied: int) -> str:
    """Returns the note for the report."""
    converted = f" Stored {counted(copied, 'image')} that had to be converted." if copied else ""
    return f"Linked {counted(count - copied, 'image')}: keep the database and its source together.{converted}"
