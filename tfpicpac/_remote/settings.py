"""`tp.Remote`: a URL with the settings by which it is read."""

import os
import re
from collections.abc import Mapping
from typing import Any

from tfpicpac._base import arguments as check
from tfpicpac._base.errors import import_extra
from tfpicpac._base.lazy import lazy_property
from tfpicpac._base.paths import absolute

SCHEMES = ("s3", "gs", "az", "https", "http")
BLOCK_BYTES = 8 << 20
_FEWEST_BLOCKS = 64  # in a cache, of which those that are being downloaded take a part


class Remote:
    """A database in a bucket or on a web server. It serves wherever a database is read.

        train = tp.Remote("s3://bucket/train.db", storage_options={"region": "eu-west-1"}, cache_size=200e9)
        tp.dataset(train, augment)

    A plain URL serves too. It takes the settings that this process last gave for it, or else those of the environment.

    Graphs, checkpoints and messages hold the URL and nothing else, so a URL with a password or a query is refused. A
    `tfpicpac service` worker, or a process that unpickles a `Database`, takes credentials from its own environment. A
    process that has downloaded cannot fork one that does: use multiprocessing's "spawn". A web server cannot be listed,
    so there only import's own pattern, `photos-*-of-00012.db`, works.

    Useful `storage_options`:

    - Read a public bucket: `"skip_signature": True`.
    - Use another S3 service: `"endpoint": "https://..."`.
    - Use an AWS profile or SSO: `"credential_provider": obstore.auth.boto3.Boto3CredentialProvider()`.
    - Send a token to a web server: `"client_options": {"default_headers": {"Authorization": "Bearer ..."}}`.
    - Wait longer: `"client_options": {"timeout": "120s"}`, and `"retry_config"`.

    When something fails:

    - A timeout, a 5xx answer or a dropped connection: Retried, by default 10 times within 3 minutes; then an error. It
      is never skipped as a bad record.
    - A wrong key, or no such file: An error at once.
    - The database is replaced while in use: An error; open it again.

    Args:
        url: It starts with `s3://`, `gs://`, `az://` or `https://`. Its last part may have a `*`, for several files.
        storage_options: Keywords for obstore's store, such as `endpoint`, keys, `credential_provider` or
            `client_options`. They stay in this process's memory.
        cache_dir: The local folder for what is downloaded. By default `TFPICPAC_CACHE_DIR`, or the user's cache folder.
        cache_size: The most bytes to keep there. By default `TFPICPAC_CACHE_SIZE`, or half of the free space.
    """

    def __init__(
        self,
        url: str,
        storage_options: Mapping[str, Any] | None = None,
        cache_dir: str | os.PathLike[str] | None = None,
        cache_size: float | None = None,
    ) -> None:
        self.url = _check_url(url)
        if not isinstance(storage_options, Mapping | None):
            raise ValueError(f"storage_options must be a dict, but is a {type(storage_options).__name__}")
        self._storage_options = dict(storage_options or {})
        self._has_settings = bool(storage_options or cache_dir or cache_size)
        cache_dir = cache_dir or os.environ.get("TFPICPAC_CACHE_DIR")
        self._cache_dir = absolute(cache_dir) if cache_dir else None
        self._cache_size = _check_cache_size(cache_size)

    @lazy_property
    def _store(self) -> Any:
        return _open_store("/".join(self.url.split("/")[:3]), self._storage_options)

    def _at(self, url: str) -> "Remote":
        """Returns another file of the same bucket, which shares this one's connections."""
        other = Remote(url)
        vars(other).update(vars(self), url=url)
        return other

    def __reduce__(self) -> tuple[object, ...]:
        if self._storage_options:
            raise TypeError(
                "a Remote with storage_options is not pickled, as they may hold keys; make one in each process"
            )
        return Remote, (self.url, None, self._cache_dir, self._cache_size)

    def __repr__(self) -> str:
        return f"Remote({self.url!r})"


def _open_store(root: str, options: dict[str, Any]) -> Any:
    obstore = import_extra("obstore", "remote")
    # Whoever names an address without TLS means it.
    endpoints = [value for name, value in {**os.environ, **options}.items() if re.search("(?i)endpoint|base_url", name)]
    if any(str(address).startswith("http://") for address in (root, *endpoints)):
        options = options | {"client_options": {"allow_http": True, **options.get("client_options", {})}}
    # A web address is read as a browser would, without a search for some cloud's credentials.
    from_url = obstore.store.HTTPStore.from_url if root.startswith("http") else obstore.store.from_url
    try:
        return from_url(root, **options)
    except (obstore.exceptions.BaseError, TypeError, ValueError) as error:
        raise ValueError(
            f"obstore cannot read {root} with the storage_options {sorted(options)} ({type(error).__name__}); "
            "see its documentation for what the store takes and needs"
        ) from None


def _check_url(url: object) -> str:
    """A URL is stored in graphs and shown in messages, so it may hold no secret. Nor is one that does shown here."""
    if not isinstance(url, str) or not (parts := re.fullmatch(r"(\w+)://([^/]+)/(.*[^/])", url)):
        raise ValueError("a URL must name a database, as s3://bucket/train.db and s3://bucket/train-*.db do")
    scheme, host, _ = parts.groups()
    if scheme not in SCHEMES:
        raise ValueError(f"{scheme}:// cannot be read; use s3://, gs://, az:// or https://, or a local path")
    if "@" in host or "?" in url:
        raise ValueError(
            "the URL has a password or a query, which would be stored in graphs and checkpoints; "
            "pass credentials as tp.Remote(url, storage_options=...)"
        )
    return url


def _check_cache_size(size: Any) -> int | None:
    name = "cache_size"
    if size is None and (text := os.environ.get("TFPICPAC_CACHE_SIZE")):
        name = "TFPICPAC_CACHE_SIZE"
        try:
            size = float(text)
        except ValueError:
            raise ValueError(f"{name} must be a number of bytes, such as 200e9, but is {text!r:.80}") from None
    return None if size is None else int(check.number(name, size, _FEWEST_BLOCKS * BLOCK_BYTES, 2**62))
