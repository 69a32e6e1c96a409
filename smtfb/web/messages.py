"""The requests and replies of the JSON API, with their limits. docs/serving.md describes them."""

from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from smtfb.semantic.answer import feature_collection

LONGEST_QUESTION = 500
LONGEST_AREA = 200
LONGEST_PARSE = 2000
LARGEST_BODY = 32 << 10

Origin: TypeAlias = Literal["parser", "alternative", "expert"]


def one_line(text: str) -> str:
    return " ".join(text.replace("\0", " ").split())


def _filled(text: str) -> str:
    if not text:
        raise ValueError("it is empty")
    return text


Question = Annotated[str, Field(max_length=LONGEST_QUESTION), AfterValidator(one_line), AfterValidator(_filled)]
Area = Annotated[str, Field(max_length=LONGEST_AREA), AfterValidator(one_line)]
Parse = Annotated[str, Field(max_length=LONGEST_PARSE)]
Identifier = Annotated[str, Field(max_length=64)]
Verdicts = Annotated[dict[str, bool], Field(min_length=1, description="By claim: whether the statement is right.")]


class Request(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class Location(Request):
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)


class Whereabouts(Request):
    """Used for one answer, and never kept: an area, too, may say where the user is."""

    area: Area | None = None
    location: Location | None = None


class Ask(Whereabouts):
    question: Question
    translate: bool = True
    parse: Parse | None = Field(default=None, description="Answer this parse in place of the parser's.")


class Page(Whereabouts):
    id: Identifier
    offset: int = Field(default=0, ge=0, le=10**9)


class Reconsider(Whereabouts):
    id: Identifier
    verdicts: Verdicts


class Feedback(Request):
    id: Identifier
    helpful: bool | None = None
    verdicts: Verdicts | None = None
    parse: Parse | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if [self.helpful, self.verdicts, self.parse].count(None) != 2:
            raise ValueError("give exactly one of helpful, verdicts and parse")
        return self


class Item(BaseModel):
    text: str
    features: list[int] = Field(description="Indexes into the features of `geojson`.")


class Part(BaseModel):
    request: str
    items: list[Item]


class Answer(BaseModel):
    text: str = ""
    problem: str | None = None
    notes: list[str] = []
    searched: bool = Field(default=False, description="Whether a name search stands in for the parse's answer.")
    parts: list[Part] = []
    geojson: dict[str, Any] = Field(default_factory=feature_collection)
    shapes: dict[str, Any] = Field(default_factory=feature_collection)
    total: int = 0
    offset: int = 0
    limit: int = 0


class Tag(BaseModel):
    key: str
    value: str
    description: str | None


class Statement(BaseModel):
    kind: str
    claim: str
    text: str
    tags: list[Tag]


class Reading(BaseModel):
    id: str
    origin: Origin
    question: str
    source: str = Field(description="What the parser was given, which is after translation.")
    parse: str
    confidence: float | None
    doubtful: bool
    overpass: str
    statements: list[Statement]
    answer: Answer


class Alternative(BaseModel):
    reading: Reading | None


class Saved(BaseModel):
    saved: Literal[True] = True


class Place(BaseModel):
    area: str | None


class Progress(BaseModel):
    question: str | None
    judged: int
    total: int


class Map(BaseModel):
    bounds: tuple[float, float, float, float] = Field(description="West, south, east and north.")
    area: str | None
    tiles: str | None
    tile_credit: str | None


class Site(BaseModel):
    map: Map | None
    translator: bool
    judging: bool
    examples: list[str]
