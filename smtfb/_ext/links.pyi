import numpy as np
from numpy.typing import NDArray

def symmetrize(
    forward: NDArray[np.uint8],
    target_starts: NDArray[np.int64],
    reverse: NDArray[np.uint8],
    source_starts: NDArray[np.int64],
    name: str,
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]: ...
def format_links(links: NDArray[np.uint8]) -> str: ...
