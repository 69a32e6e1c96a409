"""A decoder's feature functions: the compiled ones, and custom ones from the files of `smtfb.features`.

A custom feature is called `Custom:FUNCTION:NAME`, so a model's weights say which functions it needs.
"""

import pkgutil
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module

import smtfb.features
from smtfb._ext.custom_features import CustomFunctions
from smtfb._ext.features import FUNCTIONS, FeatureFunctions
from smtfb._ext.language_model import LanguageModel
from smtfb._ext.vocabulary import Vocabulary
from smtfb._ext.weights import LARGEST
from smtfb.errors import InputError, excerpt
from smtfb.features import Side

PREFIX = "Custom:"
MAX_CUSTOM_FEATURES = 10_000


def feature_functions(
    vocabulary: Vocabulary, language_models: Mapping[str, LanguageModel], names: Sequence[str]
) -> FeatureFunctions:
    """`names` are those of compiled and of custom functions."""
    compiled = [name for name in names if name in FUNCTIONS]
    custom = [CustomFunction(name) for name in names if name not in FUNCTIONS]
    if not custom:
        return FeatureFunctions(vocabulary, language_models, compiled)
    features = [feature for function in custom for feature in function.features.values()]
    if len(features) > MAX_CUSTOM_FEATURES:
        raise InputError(f"custom feature functions may have {MAX_CUSTOM_FEATURES:,} features in all; shorten NAMES")

    def values(source: Side, target: Side) -> list[tuple[str, float]]:
        return [pair for function in custom for pair in function.values(source, target)]

    return CustomFunctions(vocabulary, language_models, compiled, features, values)


def custom_functions() -> list[str]:
    """The names of those that are installed."""
    return sorted(module.name for module in pkgutil.iter_modules(smtfb.features.__path__))


def functions_behind(features: Iterable[str]) -> list[str]:
    """The custom functions that give any of these features."""
    return sorted({feature.split(":")[1] for feature in features if feature.startswith(PREFIX)})


class CustomFunction:
    """One file, whose results are checked, and whose failures name it."""

    def __init__(self, name: str) -> None:
        if name not in (installed := custom_functions()):
            raise InputError(
                f"there is no feature function {excerpt(name)}, only {', '.join(installed)}; "
                "set SMTFB_FEATURES to the folder that holds its file"
            )
        try:
            module = import_module(f"smtfb.features.{name}")
            self._file, self._values = module.__file__, module.values
            self.features = {short: f"{PREFIX}{name}:{short}" for short in module.NAMES}
            if isinstance(module.NAMES, str) or not all(map(str.isidentifier, self.features)):
                raise ValueError("NAMES must be a tuple of names made of letters, digits and _")
        except Exception as error:
            raise InputError(f"the feature function {name} cannot be loaded: {error!r}; mend its file") from error

    def values(self, source: Side, target: Side) -> list[tuple[str, float]]:
        try:
            pairs = []
            for short, value in self._values(source, target).items():
                if short not in self.features or not abs(value) <= LARGEST:
                    raise ValueError(f"{short}={value} is not one of NAMES with a finite value")
                if value:
                    pairs.append((self.features[short], value))
            return pairs
        except Exception as error:
            raise InputError(f"{self._file} failed on the rule {source} -> {target}: {error!r}; mend it") from error
