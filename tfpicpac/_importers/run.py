"""Turning a Collection into a database: images are checked on many threads, and written in order on one."""

import itertools
import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError, located
from tfpicpac._base.parallel import map_in_order
from tfpicpac._base.terminal import counted, with_progress
from tfpicpac._importers import linking, losses
from tfpicpac._importers.convert import Converted, Converter
from tfpicpac._importers.fitting import fit_drawing, fit_mask
from tfpicpac._importers.orientation import with_standard_exif
from tfpicpac._importers.progress import Progress, stamp_of
from tfpicpac._importers.report import ImportReport
from tfpicpac._importers.workspace import Workspace
from tfpicpac._records.appender import Entry, make_entry
from tfpicpac._records.fast import SLOW_KINDS, SLOW_SHARE, gains_from_fast
from tfpicpac._records.images import ANY_SIZE
from tfpicpac._records.links import Link
from tfpicpac._records.tally import count_classes
from tfpicpac._sources import Skipped
from tfpicpac._sources.files import read_bytes
from tfpicpac._sources.reading.model import Collection, Lost, Sample

_Prepared = tuple[Entry, Converted, list[Skipped]]  # and the problems with its labels
_SKIPS_BETWEEN_CHECKS = 1000  # so that a long import that is bound to fail does so early


@dataclass
class Job:
    collection: Collection
    converter: Converter
    destination: str
    overwrite: bool
    strict: bool
    allow_losses: bool
    workers: int
    progress: bool
    max_record_bytes: int
    orientation: str | None
    max_file_bytes: int | None
    copy: bool

    def run(self, format: str) -> ImportReport:
        self._replaced = os.stat(self.destination) if os.path.exists(self.destination) else None
        self._skipped_by_class: dict[str, list[Skipped]] = defaultdict(list)
        for path in self.collection.inputs:
            self._refuse_destination(path)
        self._refuse_if_strict(self.collection.skipped, "it would be skipped")
        self._refuse_if_strict(self.collection.problems, "the import would go on")
        if self.collection.schema.classes == []:  # no image has an object
            self.collection.schema.classes = None
        if self.collection.count:
            self._refuse_lost_images([], is_final=False)
        report = ImportReport(self.destination, format, label_problems=list(self.collection.problems))
        with Workspace(self.destination, self.collection.schema, self.max_record_bytes, self.max_file_bytes) as space:
            try:
                done = self._write(space)
                self._finish(space, done, report)
                self._refuse_losses(done, report)
            except losses.LossError as error:
                refusal = error  # raised outside the workspace, which would keep its files for a second try
            else:
                report.destination, report.files = space.publish(self.overwrite)
                return report
        raise refusal

    def _write(self, space: Workspace) -> Progress:
        samples, done = self._resume(space)
        left = self.collection.count - done.samples
        with closing(map_in_order(self._stamp_and_prepare, samples, self.workers)) as results:
            for sample, stamp, prepared in with_progress(results, left, "images", self.progress):
                done.advance(stamp)
                name = self._class_of(sample)
                try:
                    if isinstance(prepared, DataError):
                        raise prepared
                    entry, converted, problems = prepared
                    space.append(entry)
                except DataError as error:
                    done.skipped.append(Skipped(sample.place, str(error)))
                    if name is not None:
                        done.counts[f"skipped {name}"] += 1
                        self._skipped_by_class[name].append(done.skipped[-1])
                    self._refuse_if_strict(done.skipped, "it would be skipped")
                    if len(done.skipped) % _SKIPS_BETWEEN_CHECKS == 0:
                        self._refuse_lost_images(done.skipped, is_final=False)
                    continue
                self._refuse_if_strict(problems, "the import would go on")
                done.problems += problems
                if name is not None:
                    done.counts[f"stored {name}"] += 1
                lost = [problem.name for problem in problems if isinstance(problem, Lost)]
                done.counts.update(
                    turned=converted.orientation != 1,
                    shrunk=converted.original_size is not None,
                    reencoded=converted.reencoded,
                    spared=converted.spared,
                    slow=self.copy and gains_from_fast(converted.data),
                    copied=not (self.copy or entry.fields[0][1] in entry.links),
                    lost_labels=len(lost),
                    whole_masks=sample.mask is not None and sample.mask not in lost,
                )
                space.save_now_and_then(done)
        return done

    def _resume(self, space: Workspace) -> tuple[Iterable[Sample], Progress]:
        """The samples that are left, if an interrupted import had the same settings, files and labels so far."""
        limits = self.strict, self.max_record_bytes, self.max_file_bytes, self.copy
        settings = repr((self.converter, self.orientation, limits, self.collection.schema, self.collection.mask_coding))
        samples, saved = iter(self.collection.samples), space.saved_progress()
        passed: Iterable[Sample] = itertools.islice(samples, saved.samples if saved else 0)
        if is_spent := samples is self.collection.samples:
            passed = list(passed)
        again = Progress(settings)
        for stamp in map_in_order(stamp_of, passed, self.workers):
            again.advance(stamp)
        if saved and saved.digest == again.digest:
            space.start(resume=True)
            self.collection.notes.append(
                f"Went on from an interrupted import, after {counted(saved.samples, 'image')}."
            )
            return samples, saved
        space.start(resume=False)
        return itertools.chain(passed, samples) if is_spent else self.collection.samples, Progress(settings)

    def _stamp_and_prepare(self, sample: Sample) -> tuple[Sample, bytes, _Prepared | DataError]:
        stamp = stamp_of(sample)
        try:
            return sample, stamp, self._prepare(sample)
        except DataError as error:
            return sample, stamp, error

    def _finish(self, space: Workspace, done: Progress, report: ImportReport) -> None:
        report.skipped = self.collection.skipped + done.skipped
        report.label_problems += done.problems
        report.turned, report.shrunk, report.reencoded = (done.counts[n] for n in ("turned", "shrunk", "reencoded"))
        if not space.count:
            first = next((skip for skip in report.skipped if not skip.reason.startswith("it has no ")), None)
            first = first or next(iter(report.skipped), None)  # a fault says more than a lack
            cause = f"; one of {len(report.skipped):,} is {': '.join(first)}" if first else ": the split is empty"
            if report.format == "tfrecord" and first and first.reason.startswith("not an image"):
                cause += ". If the records hold raw pixels or serialised tensors, parse them and append to a tp.Writer"
            raise DataError(f"no image could be imported{cause}")
        space.close(done)
        report.imported = space.count
        counts = count_classes(space.schema, space.class_counts, space.tally)
        report.class_counts, report.object_counts, report.mask_counts = counts
        report.mask_classes = space.schema.mask_classes
        report.passed_over, report.notes = self.collection.passed_over, list(self.collection.notes)
        if report.turned and space.tally and self.orientation is None:
            report.notes.append(
                "Labels were taken as drawn on the upright images. If the tool ignored EXIF, import with "
                "orientation='stored' (--orientation)."
            )
        if not self.copy:
            report.notes.append(linking.describe(space.count, done.counts["copied"]))
        if spared := done.counts["spared"]:
            report.notes.append(
                f"Stored {counted(spared, 'image')} losslessly, since {self.converter.encoding} cannot hold the depth, "
                "channels or size."
            )
        if self.converter.encoding in (None, "original") and done.counts["slow"] > SLOW_SHARE * space.count:
            report.notes.append(
                f"Stored {counted(done.counts['slow'], 'image')} as {SLOW_KINDS}. With encoding='fast' "
                "(--encoding fast), their crops load several times as fast, with the same pixels."
            )

    def _prepare(self, sample: Sample) -> _Prepared:
        original = sample.embedded() if sample.embedded else self._read(sample.path)
        converted = self.converter.convert(original)
        # Labelling tools do not read an orientation in a PNG's text, so what they drew fits the stored pixels.
        # Pillow may decode the image to find that text, so the limits are checked first, above.
        is_drawn_on = sample.drawing or sample.mask or sample.images or self.collection.mask_coding
        if not is_drawn_on and (turned := with_standard_exif(original)) is not original:
            converted = self.converter.convert(turned)
        entry = make_entry(
            converted.data,
            filename=sample.filename,
            original_size=converted.original_size,
            image_key=_core.records.image_key(original),
            label=sample.label,
            columns=sample.columns,
        )
        links = {} if self.copy else linking.link_image(sample, original)
        problems = []
        if sample.drawing:
            flip = self.collection.schema.other.get("keypoints", {}).get("flip")
            shapes = fit_drawing(sample.drawing, converted, self.orientation, flip)
            entry.add_shapes(shapes, *(converted.original_size or converted.size)[::-1])
            if not self.collection.schema.other.get("labelled"):
                entry.label = shapes[0].label if shapes else 0
            problems += sample.drawing.problems
        if sample.mask and self.collection.mask_coding:
            with located(sample.mask):
                data = self._read(sample.mask)
                mask, problem, is_lost = self.collection.mask_coding.decode(data)
                entry.add_mask(
                    fit_mask(mask, _core.codecs.probe(data, ANY_SIZE).orientation, converted, self.orientation)
                )
            if problem:
                problems.append((Lost if is_lost else Skipped)(sample.mask, problem))
        elif self.collection.mask_coding:
            entry.add_mask(np.full(converted.size, self.collection.mask_coding.ignored, np.uint16))
        for name, path in sample.images.items():
            with located(path):
                links |= self._add_named(entry, sample, name, converted)
        if self.converter.encoding == "fast":
            entry.make_fast()
        entry.links = links
        return entry, converted, problems

    def _add_named(self, entry: Entry, sample: Sample, name: str, image: Converted) -> dict[bytes, Link]:
        """Returns its link, if it has one."""
        data, role = self._read(sample.images[name]), self.collection.schema.roles.get(name)
        if role == "mask":
            mask = _core.codecs.decode_mask(data, max_pixels=self.converter.max_pixels, upright=True)
            own_orientation = _core.codecs.probe(data, ANY_SIZE).orientation
            entry.add_mask(fit_mask(mask, own_orientation, image, self.orientation), name)
            return {}
        other = self.converter.convert(data, image, self.orientation == "stored", role)
        entry.add_image(name, other.data, other.size[0] // image.size[0])
        return {} if self.copy else linking.link_named(sample, name, data)

    def _read(self, path: str) -> bytes:
        self._refuse_destination(path)
        return read_bytes(path, self.max_record_bytes, "max_record_bytes")

    def _refuse_destination(self, path: str) -> None:
        if self._replaced and os.path.exists(path) and os.path.samestat(os.stat(path), self._replaced):
            raise ValueError(f"{self.destination} is an input of this import; choose another destination")

    def _refuse_lost_images(self, skipped: list[Skipped], is_final: bool) -> None:
        """`skipped` are the samples that have failed so far."""
        if not self.allow_losses:
            unlisted = self.collection.skipped
            losses.check_images(unlisted + skipped, len(unlisted) + self.collection.count, is_final)

    def _refuse_losses(self, done: Progress, report: ImportReport) -> None:
        if self.allow_losses:
            return
        self._refuse_lost_images(done.skipped, is_final=True)
        losses.check_backgrounds(self.collection.backgrounds, self.collection.count)
        lost = done.counts["lost_labels"] + sum(isinstance(problem, Lost) for problem in self.collection.problems)
        kept = sum(report.object_counts.values()) + done.counts["whole_masks"]
        # The journal of an interrupted import does not tell its problems apart.
        examples = [problem for problem in report.label_problems if isinstance(problem, Lost)] or report.label_problems
        losses.check_labels(lost, kept, examples)
        for name in [key.removeprefix("skipped ") for key in done.counts if key.startswith("skipped ")]:
            lost, kept = done.counts[f"skipped {name}"], done.counts[f"stored {name}"]
            if self.collection.schema.classes or lost > 1:  # a number that only one image has may be a measurement
                losses.check_class(name, lost, kept, self._skipped_by_class[name] or done.skipped)

    def _class_of(self, sample: Sample) -> str | None:
        """The name of the image's own class, if it has one. A whole number serves as a name."""
        if sample.drawing or not isinstance(sample.label, int):
            return None
        classes = self.collection.schema.classes
        return classes[sample.label] if classes else str(sample.label)

    def _refuse_if_strict(self, found: list[Skipped], otherwise: str) -> None:
        if self.strict and found:
            raise DataError(f"{found[0].name}: {found[0].reason} (without strict, {otherwise})")
