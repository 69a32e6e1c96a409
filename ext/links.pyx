"""Joins the links of the two directions (Och and Ney 2003; Koehn et al. 2005), and prints links."""
from libc.stdint cimport int64_t, uint8_t
from libcpp.string cimport string, to_string
from libcpp.vector cimport vector

import numpy as np

cdef enum:  # the bits of a cell
    FORWARD = 1
    REVERSE = 2
    CHOSEN = 4

cdef enum Final:
    NO_FINAL
    FINAL_OR
    FINAL_AND

cdef struct Method:
    uint8_t seeds  # bit d is set if cells with the directions d are chosen at once
    bint grow
    Final final

cdef struct Link:
    int source, target

cdef struct Grid:
    # Cells have a border of one, so that every link has eight neighbours.
    int width
    vector[uint8_t] cells
    vector[uint8_t] source_linked, target_linked
    vector[Link] proposed  # by either direction, sorted

cdef uint8_t BOTH = 1 << (FORWARD | REVERSE)
METHODS = {
    "grow-diag-final-and": Method(BOTH, True, FINAL_AND),
    "grow-diag-final": Method(BOTH, True, FINAL_OR),
    "grow-diag": Method(BOTH, True, NO_FINAL),
    "intersect": Method(BOTH, False, NO_FINAL),
    "union": Method(BOTH | 1 << FORWARD | 1 << REVERSE, False, NO_FINAL),
    "forward": Method(BOTH | 1 << FORWARD, False, NO_FINAL),
    "reverse": Method(BOTH | 1 << REVERSE, False, NO_FINAL),
}


cdef inline uint8_t* cell(Grid* grid, Link link) noexcept nogil:
    return &grid.cells[(link.source + 1) * grid.width + link.target + 1]


cdef inline int unlinked_ends(Grid* grid, Link link) noexcept nogil:
    return 2 - grid.source_linked[link.source] - grid.target_linked[link.target]


cdef inline void choose(Grid* grid, Link link) noexcept nogil:
    cell(grid, link)[0] |= CHOSEN
    grid.source_linked[link.source] = grid.target_linked[link.target] = True


cdef inline bint has_chosen_neighbour(Grid* grid, Link link) noexcept nogil:
    cdef const uint8_t* above = cell(grid, link) - grid.width - 1
    cdef const uint8_t* level = above + grid.width
    cdef const uint8_t* below = level + grid.width
    return (above[0] | above[1] | above[2] | level[0] | level[2] | below[0] | below[1] | below[2]) & CHOSEN


cdef int propose(Grid* grid, const uint8_t* forward, int targets, const uint8_t* reverse, int sources) except -1 nogil:
    cdef int source, target
    grid.width = targets + 2
    grid.cells.assign((sources + 2) * grid.width, 0)
    grid.source_linked.assign(sources, False)
    grid.target_linked.assign(targets, False)
    grid.proposed.clear()
    for target in range(targets):
        if forward[target] < sources:
            cell(grid, Link(forward[target], target))[0] |= FORWARD
    for source in range(sources):
        if reverse[source] < targets:
            cell(grid, Link(source, reverse[source]))[0] |= REVERSE
        for target in range(targets):
            if cell(grid, Link(source, target))[0]:
                grid.proposed.push_back(Link(source, target))
    return 0


cdef void select(Grid* grid, Method method) noexcept nogil:
    cdef Link link
    cdef bint growing = method.grow
    cdef int direction, needed = 2 if method.final == FINAL_AND else 1
    for link in grid.proposed:
        if method.seeds >> cell(grid, link)[0] & 1:
            choose(grid, link)
    while growing:
        growing = False
        for link in grid.proposed:
            if unlinked_ends(grid, link) and has_chosen_neighbour(grid, link):
                choose(grid, link)
                growing = True
    if method.final != NO_FINAL:
        for direction in range(FORWARD, REVERSE + 1):
            for link in grid.proposed:
                if cell(grid, link)[0] & direction and unlinked_ends(grid, link) >= needed:
                    choose(grid, link)


def symmetrize(
    const uint8_t[::1] forward,
    const int64_t[::1] target_starts,
    const uint8_t[::1] reverse,
    const int64_t[::1] source_starts,
    str name,
):
    """Links, and where each sentence's start.

    `forward` has a source position for each target word, `reverse` a target position for each source word. A position
    past the sentence's end means no link.
    """
    cdef Method method = METHODS[name]
    cdef Py_ssize_t pair, count = 0
    cdef Grid grid
    cdef Link link
    arrays = np.empty((forward.shape[0] + reverse.shape[0], 2), np.uint8), np.zeros(source_starts.shape[0], np.int64)
    cdef uint8_t[:, ::1] links = arrays[0]
    cdef int64_t[::1] starts = arrays[1]
    with nogil:
        for pair in range(source_starts.shape[0] - 1):
            propose(
                &grid,
                &forward[target_starts[pair]], target_starts[pair + 1] - target_starts[pair],
                &reverse[source_starts[pair]], source_starts[pair + 1] - source_starts[pair],
            )
            select(&grid, method)
            for link in grid.proposed:
                if cell(&grid, link)[0] & CHOSEN:
                    links[count, 0], links[count, 1] = link.source, link.target
                    count += 1
            starts[pair + 1] = count
    return arrays[0][:count].copy(), arrays[1]


def format_links(const uint8_t[:, :] links):
    """One sentence's links, as `0-0 1-2`."""
    cdef string text
    cdef Py_ssize_t i
    for i in range(links.shape[0]):
        if i:
            text.push_back(c" ")
        text.append(to_string(<int>links[i, 0]))
        text.push_back(c"-")
        text.append(to_string(<int>links[i, 1]))
    return text.decode("ascii")
