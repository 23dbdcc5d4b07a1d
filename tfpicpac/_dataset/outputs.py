"""The named outputs, and what each needs of the engine."""

import difflib
from collections.abc import Callable
from contextlib import suppress

from tfpicpac._base.errors import DataError
from tfpicpac._base.json_types import Json
from tfpicpac._base.terminal import some
from tfpicpac._dataset import labelling, weighting
from tfpicpac._dataset.catalog import is_whole
from tfpicpac._dataset.context import Context
from tfpicpac._dataset.named_images import NamedOutputs
from tfpicpac._dataset.objects import ObjectOptions, ObjectOutputs
from tfpicpac._dataset.pipeline import OutputNames, flat_names, map_names
from tfpicpac._dataset.pixel_labels import PixelOptions, PixelOutputs
from tfpicpac._dataset.request import Part, Structure, map_parts
from tfpicpac._dataset.targets import target_output
from tfpicpac._records.images import upright_size
from tfpicpac._records.roles import MASK, TARGET
from tfpicpac._sources.tables import MULTI_HOT
from tfpicpac.targets import Target

LABEL_MODES = (None, "int", "categorical", "binary", "float")
# They tell of a sample, and are nothing to learn.
_DESCRIPTIVE = {"images", "ids", "filenames", "matrices", "original_sizes", "sample_weights", "seeds", "padding_masks"}
# A column of such a name, and of at least so many axes, would be taken to move with the image.
_MOVING = {"keypoints": 1, "bounding_boxes": 1, "oriented_boxes": 1, "instance_masks": 2, "segmentation_masks": 2}


def is_supervised(outputs: OutputNames) -> bool:
    """Whether they pair images with something to learn."""
    names = flat_names(outputs)
    return "images" in names and not names <= _DESCRIPTIVE


class Outputs:
    """Adds the outputs to the context's request. `structure` says where each stands."""

    def __init__(
        self,
        names: OutputNames,
        context: Context,
        label_mode: str | None,
        class_weights: weighting.Weights | str | None,
        objects: ObjectOptions,
        pixels: PixelOptions,
    ) -> None:
        self._context, self._catalog, self._request = context, context.catalog, context.request
        self._label_mode, self._class_weights = label_mode, class_weights
        self._mixed = context.pipeline.most_images > 1
        step = context.pipeline.find(lambda step: step._needs_objects)
        if step and not any(info.has_boxes or info.has_masks for info in context.label_infos):
            raise ValueError(context.lacking("objects or masks", str(step._type)))
        if context.pipeline.find(lambda step: step._needs_outlines):
            context.choose_cutouts()
        self._objects = ObjectOutputs(context, objects, "crowd" in flat_names(names))
        self._named = NamedOutputs(context, pixels.channels)
        self._makers: dict[str, Callable[[], Structure]] = {
            "images": lambda: context.each_view(self._images),
            "labels": self._labels,
            "ids": lambda: self._request.add("ids", "int64"),
            "filenames": lambda: self._request.add("filenames", "string"),
            "sample_weights": self._sample_weights,
            "matrices": lambda: context.each_view(self._matrices),
            "original_sizes": lambda: self._request.add("original_sizes", "int32", (2,)),
            "seeds": lambda: self._request.add("seeds", "int64", (2,)),
            "padding_masks": lambda: context.each_view(self._padding_masks),
            **self._objects.makers(),
            **PixelOutputs(context, pixels, objects).makers(),
            **self._named.makers(),
        }
        self._made: dict[str | Target, Structure] = {}
        self.structure: Structure = self._make_all(names)
        if class_weights is not None and "sample_weights" not in flat_names(names):
            raise ValueError(
                "class_weights reach the loss as sample weights; "
                'pass outputs=("images", "labels", "sample_weights") with them'
            )

    def add_failures(self) -> Part:
        """Adds whether each record is bad. Its image counts whatever the outputs are, so that datasets line up."""
        return self._request.add("stand_ins", "bool", decode="images" not in self._made)

    def _make_all(self, names: OutputNames) -> Structure:
        """Keras multiplies the loss of each pixel by the third of (x, y, weights), which then needs y's layout."""
        match names:
            case (x, y, weights) if flat_names(weights) == {"sample_weights"} and any(
                map(self._is_image, flat_names(y))
            ):
                return map_names(x, self._make_once), map_names(y, self._make_once), map_names(y, self._weights_for)
        return map_names(names, self._make_once)

    def _is_image(self, name: str | Target) -> bool:
        return name == "images" or (name in (MASK, TARGET, *self._catalog.roles) and name not in self._catalog.columns)

    def _weights_for(self, name: str | Target) -> Structure:
        made, channels_first = self._made[name], self._context.pipeline.data_format == "channels_first"
        if not self._is_image(name):
            return map_parts(made, lambda _: self._make_once("sample_weights"))

        named = self._named.spec(str(name)) if name in self._named.makers() else None

        def each_pixel(view: int) -> Part:
            part = made[view] if isinstance(made, tuple) else made
            assert isinstance(part, Part)
            sides = part.shape[2:] if channels_first else part.shape[1:3]
            return self._sample_weights(sides, each_pixel=True, named=named, view=view)

        return self._context.each_view(each_pixel)

    def _make_once(self, name: str | Target) -> Structure:
        if name not in self._made:
            self._made[name] = self._make(name)
        return self._made[name]

    def _make(self, name: str | Target) -> Structure:
        if isinstance(name, Target):
            return target_output(name, self._context, self._objects)
        if name == "labels" and self._catalog.label_column:
            name = self._catalog.label_column
        if name in self._catalog.columns and name not in ("images", "sample_weights"):
            return self._column(name)
        if name in self._makers:
            return self._makers[name]()
        known = [*self._makers, *self._catalog.columns]
        close = "".join(f"; did you mean {match!r}?" for match in difflib.get_close_matches(name, known, 1))
        raise ValueError(f"there is no output {name!r}; this source has {some(known, 30)}{close}")

    def _images(self, view: int) -> Part:
        pipeline, (sizes, channels) = self._context.pipeline, self._context.image_shapes
        output = pipeline.image_output(view, sizes[view], channels)
        return self._request.add("images", pipeline.dtype, pipeline.image_shape(sizes[view], channels), **output)

    def _matrices(self, view: int) -> Part:
        self._context.pipeline.check_has_matrices()
        return self._request.add("matrices", "float32", (3, 3), view=view)

    def _padding_masks(self, view: int) -> Part:
        return self._request.add("padding_masks", "bool", self._context.size(view), view=view)

    def _column(self, name: str) -> Part:
        column = self._catalog.columns[name]
        if len(column.shape) >= _MOVING.get(name, 99) and (step := self._context.pipeline.find(lambda s: s._moves)):
            raise ValueError(
                f"{name!r} is a plain column here, so it would stay as it is while {step._type} moves the image; "
                "import it again from a table, or write it with tp.Object or as a mask"
            )
        if self._lies_on_image(column.shape) and (step := self._context.pipeline.find(lambda step: step._moves)):
            raise ValueError(
                f"the column {name!r} has the size of the images, but would stay as it is while {step._type} moves "
                f"them; write it as an image, with writer.append(image, images={{{name!r}: ...}})"
            )
        if name == MULTI_HOT == self._catalog.label_column:
            self._check_multi_hot()
        if column.is_list and not self._mixed:
            numbers = self._catalog.use_column(name)
            lengths = self._request.add("text_counts", "int32", numbers=numbers)
            return self._request.add_rows("texts", "string", (), lengths, numbers=numbers)
        if not self._mixed:
            shape = {} if column.dtype == "string" else {"shape": column.shape}
            return self._request.add("column", column.dtype, column.shape, **self._column_spec(name) | shape)
        if (
            name != self._catalog.label_column
            or column.dtype == "string"
            or not (column.shape or column.dtype.startswith("float"))
        ):
            raise ValueError(
                f"a mixed image is made of several records, so it has no one value of the column {name!r}; "
                'only a column "labels" of floats or vectors is blended'
            )
        options = {"column": self._column_spec(name), "shape": column.shape, "blend": True}
        return self._request.add("blended_column", "float32", column.shape, **options)

    def _lies_on_image(self, shape: tuple[int, ...]) -> bool:
        """An array with a side of 4 or less is taken for coordinates."""
        if len(shape) not in (2, 3) or min(shape[:2]) <= 4:
            return False
        sizes = set()
        for record in self._context.some_records:
            with suppress(DataError):
                sizes.add(upright_size(record._encoded))
        return sizes == {(shape[1], shape[0])}

    def _check_multi_hot(self) -> None:
        classes = self._catalog.classes
        self._context.refuse_mirrored_classes(classes)
        for database in self._catalog.databases:
            if database.schema.classes != classes:
                raise ValueError(
                    f"the multi-hot labels of {database.path} are in the order {some(database.schema.classes or ())}, "
                    f"and not {some(classes or ())}; import it again with classes in that order"
                )

    def _column_spec(self, name: str) -> Json:
        return {"dtype": self._catalog.columns[name].dtype, "numbers": self._catalog.use_column(name)}

    def _labels(self) -> Part:
        catalog, labels, request = self._catalog, self._catalog.labels, self._request
        labelling.require_labels(catalog, 'the output "labels"')
        self._context.refuse_mirrored_classes(catalog.classes)
        whole = is_whole(labels)
        mode = self._label_mode or ("int" if whole else "float")
        if mode == "float":
            return request.add("float_labels", "float32", is_class=catalog.classes is not None, blend=self._mixed)
        if not whole:
            raise ValueError(f'label_mode="{mode}" needs classes, but the labels are not whole numbers; use "float"')
        if mode == "int" and self._mixed:
            raise ValueError(
                "a mixed image has shares of several classes, which an integer cannot hold; "
                'pass label_mode="categorical" or "binary", or "float" if the labels are amounts'
            )
        if mode == "int":
            return request.add("classes", "int32")
        count = len(catalog.classes) if catalog.classes else int(labels.max()) + 1
        if labels.min() < 0 or (mode == "binary" and count > 2):
            wanted = "0 and 1" if mode == "binary" else "from 0 up"
            raise ValueError(
                f'label_mode="{mode}" needs labels {wanted}, but they run from {labels.min():g} to {count - 1}'
            )
        if mode == "binary":
            return request.add("float_labels", "float32", (1,), shape=(1,), is_class=True, blend=self._mixed)
        return request.add("one_hot_labels", "float32", (count,), count=count, blend=self._mixed)

    def _sample_weights(self, shape: tuple[int | None, ...] = (), **layout: object) -> Part:
        context, factors = self._context, Json()
        if column := self._catalog.columns.get("sample_weights"):
            if column.shape or column.dtype == "string":
                raise ValueError(f"the column sample_weights must hold one number for each record, but is {column}")
            factors["column"] = self._column_spec("sample_weights")
        if self._class_weights is not None:
            weights = weighting.loss_weights(self._catalog, context.arrangement, self._class_weights)
            factors["class_weights"] = weights.tolist()
        return self._request.add(
            "sample_weights", "float32", shape, blend=self._mixed and bool(factors), **factors, **layout
        )
