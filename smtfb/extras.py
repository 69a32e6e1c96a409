"""The optional parts of the install."""

from importlib.util import find_spec

from smtfb.errors import InputError

_MODULES = {
    "cluster": ("distributed",),
    "neural": ("torch", "safetensors"),
    "osm": ("osmium", "shapely"),
    "web": ("fastapi", "js_lib_leaflet", "uvicorn"),
}


def require(extra: str, purpose: str) -> None:
    """Call before importing what an extra brings."""
    if not all(map(find_spec, _MODULES[extra])):
        raise InputError(f"{purpose} needs the extra `{extra}`; in a clone of smtfb, run: pip install '.[{extra}]'")
