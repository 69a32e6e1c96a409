"""One ordered map over sentences, on threads or on a Dask cluster."""

from smtfb.parallel.threads import batches_on_arrival, ordered_map, usable_cores
from smtfb.parallel.workers import AtHome, ClusterAddress, Resident, Workers, workers_of

__all__ = [
    "AtHome",
    "ClusterAddress",
    "Resident",
    "Workers",
    "batches_on_arrival",
    "ordered_map",
    "usable_cores",
    "workers_of",
]
