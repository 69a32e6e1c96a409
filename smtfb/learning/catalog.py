"""The objectives by name, for any policy."""

from smtfb.learning.objective import Objective
from smtfb.learning.reference.rampion import rampion
from smtfb.learning.response.ramp import ramp, ramp1, ramp2, ramp_search, ramp_tokens, rebol
from smtfb.learning.response.risk import mrt, mrt_negative

OBJECTIVES: dict[str, Objective] = {
    "rampion": rampion,
    "ramp": ramp,
    "ramp-search": ramp_search,
    "ramp1": ramp1,
    "ramp2": ramp2,
    "ramp+t": ramp_tokens,
    "rebol": rebol,
    "mrt": mrt,
    "mrt+neg": mrt_negative,
}
