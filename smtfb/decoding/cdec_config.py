"""A cdec.ini: the options of cdec's SCFG decoder that smtfb supports. Any other is an error that names it."""

from dataclasses import dataclass, field

from smtfb._ext.features import FUNCTIONS
from smtfb.decoding.feature_functions import custom_functions
from smtfb.decoding.language_models import MAX_LANGUAGE_MODELS
from smtfb.decoding.limits import DEFAULT_POP_LIMIT, MAX_KBEST
from smtfb.errors import InputError, excerpt
from smtfb.text.lines import Text, lines_of, name_of

_SWITCHES = ("add_pass_through_rules", "unique_k_best", "scfg_no_hiero_glue_grammar", "quiet")
_NUMBERS = {"k_best": MAX_KBEST, "scfg_max_span_limit": 10**9, "cubepruning_pop_limit": 10**9}
_WORDS = ("weights", "input", "goal", "scfg_default_nt", "scfg_extra_glue_grammar")
_FIXED = {
    "formalism": ("scfg",),
    "intersection_strategy": ("cube_pruning", "full", "fast_cube_pruning", "fast_cube_pruning_2"),
    "add_extra_pass_through_features": ("0",),
}


@dataclass
class CdecConfig:
    """Fields have cdec's names and defaults. Paths are relative to the working directory, as in cdec."""

    grammars: list[str] = field(default_factory=list)
    functions: list[str] = field(default_factory=list)
    language_models: dict[str, str] = field(default_factory=dict)
    weights: str | None = None
    input: str | None = None
    goal: str = "S"
    scfg_default_nt: str = "X"
    scfg_extra_glue_grammar: str | None = None
    scfg_no_hiero_glue_grammar: bool = False
    scfg_max_span_limit: int = 10
    add_pass_through_rules: bool = False
    cubepruning_pop_limit: int = DEFAULT_POP_LIMIT
    intersection_strategy: str = "cube_pruning"
    k_best: int | None = None
    unique_k_best: bool = False
    quiet: bool = False

    @classmethod
    def read(cls, text: Text) -> "CdecConfig":
        config = cls()
        for number, line in enumerate(lines_of(text), 1):
            option, equals, value = (part.strip() for part in line.partition("#")[0].partition("="))
            try:
                if equals:
                    config._set(option, value)
                elif option:
                    raise ValueError(f"{excerpt(option)} is not of the form option=value")
            except ValueError as error:
                raise InputError.at(name_of(text, "configuration"), number, str(error)) from None
        return config

    def _set(self, option: str, value: str) -> None:
        if option in _SWITCHES:
            # cdec only looks at whether a switch is there, so that `=false` turns it on.
            if value.lower() not in ("", "true", "1", "yes", "on"):
                raise ValueError(f"cdec turns {option} on whatever its value; write {option}=true or remove the line")
            setattr(self, option, True)
        elif not value and option in (*_NUMBERS, *_WORDS, *_FIXED, "grammar", "feature_function"):
            raise ValueError(f"{option} needs a value")
        elif option in _NUMBERS:
            if not (value.isdecimal() and len(value) < 12 and 1 <= int(value) <= _NUMBERS[option]):
                raise ValueError(f"{option} must be a whole number from 1 to {_NUMBERS[option]:,}")
            setattr(self, option, int(value))
        elif option in _WORDS:
            setattr(self, option, value)
        elif option in _FIXED:
            if value.lower() not in _FIXED[option]:
                raise ValueError(f"{option}={excerpt(value)} is not supported; only {', '.join(_FIXED[option])}")
            if option == "intersection_strategy":
                self.intersection_strategy = value.lower()
        elif option == "grammar":
            self.grammars.append(value)
        elif option == "feature_function":
            self._add_function(*value.split())
        else:
            raise ValueError(f"the option {excerpt(option)} is not supported; remove it")

    def _add_function(self, name: str, *arguments: str) -> None:
        if name == "KLanguageModel":
            self._add_language_model(list(arguments))
        elif name not in (known := (*FUNCTIONS, *custom_functions())):
            supported = ", ".join(("KLanguageModel", *known))
            raise ValueError(f"the feature function {excerpt(name)} is not supported; only {supported}")
        elif name in self.functions:
            raise ValueError(f"{name} is given twice; remove one")
        else:
            self.functions.append(name)

    def _add_language_model(self, arguments: list[str]) -> None:
        name = "LanguageModel"
        if "-n" in arguments[:-1]:
            name = arguments.pop(arguments.index("-n") + 1)
            arguments.remove("-n")
        for argument in arguments:
            if argument.startswith("-"):
                raise ValueError(f"KLanguageModel's option {excerpt(argument)} is not supported; only -n NAME")
        if len(arguments) != 1:
            raise ValueError("write KLanguageModel FILE, or KLanguageModel -n NAME FILE")
        if name in self.language_models:
            raise ValueError(f"two language models are called {name}; give one another name with -n NAME")
        if len(self.language_models) == MAX_LANGUAGE_MODELS:
            raise ValueError(f"at most {MAX_LANGUAGE_MODELS} language models can be used together")
        self.language_models[name] = arguments[0]
