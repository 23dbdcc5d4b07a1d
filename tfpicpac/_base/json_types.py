"""The one name for data whose shape is JSON's: specs, configs and metadata."""

from typing import Any

Json = dict[str, Any]
