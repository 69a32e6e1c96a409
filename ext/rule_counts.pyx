"""The rules that one occurrence of a pattern yields, counted as cdec counts them.

A core pattern starts and ends with a word. Its links may force a gap onto either edge, and a further gap may be added
at an edge that has none. Such a gap is always the smallest that is consistent with the links.
"""
from smtfb._ext.corpus_index cimport GAP, UNALIGNED, sentence_at
from smtfb._ext.hashing cimport map_clear, map_setdefault


cdef struct Shape:
    int32_t variant
    int32_t gap_count
    Span source
    Span target
    Span gaps[MAX_GAPS]  # on the target side, in source order


cdef void begin_counts(RuleCounts* counts, const int32_t* pattern, int32_t size) noexcept nogil:
    cdef int32_t i
    counts.size, counts.gaps, counts.samples, counts.runs[0] = size, 0, 0, 0
    counts.damaged = False
    for i in range(size):
        if pattern[i] == GAP:
            counts.gaps += 1
            counts.runs[counts.gaps] = 0
        else:
            counts.runs[counts.gaps] += 1
    for i in range(<int32_t>VARIANTS):
        counts.yields[i] = 0
    counts.rules.clear()
    counts.symbols.clear()
    map_clear(&counts.numbers)


cdef inline bint aligned(const Token* tokens, int32_t position) noexcept nogil:
    return tokens[position].high != 0


cdef inline bint edges_allowed(RuleCounts* counts, Span source) noexcept nogil:
    return counts.limits.looseness or (aligned(counts.source, source.low) and aligned(counts.source, source.high - 1))


cdef inline Span project(const Token* tokens, int32_t low, int32_t high, Span reach) noexcept nogil:
    """Widen `reach` to all that the links of tokens low..high touch."""
    cdef int32_t i
    for i in range(low, high):
        reach.low = min(reach.low, <int32_t>tokens[i].low)
        reach.high = max(reach.high, <int32_t>tokens[i].high)
    return reach


cdef inline bint add_gap(RuleCounts* counts, Shape* shape, int32_t low, int32_t high, bint leading) noexcept nogil:
    """Make source words low..high the shape's first or last gap, if they are a phrase of their own."""
    if not edges_allowed(counts, Span(low, high)):
        return False
    cdef Span gap = project(counts.source, low, high, Span(UNALIGNED, 0))
    cdef Span back = project(counts.target, gap.low, gap.high, Span(low, high))
    if gap.high == 0 or back.low != low or back.high != high:
        return False
    if leading:
        shape.gaps[1] = shape.gaps[0]
    shape.gaps[0 if leading else shape.gap_count] = gap
    shape.gap_count += 1
    return True


cdef inline bint fits(RuleCounts* counts, int32_t variant) noexcept nogil:
    cdef int32_t added = (variant & LEADING) + (variant >> 1)
    return counts.gaps + added <= counts.limits.gaps and counts.size + added <= counts.limits.symbols


cdef inline int32_t sides_beyond(Span wide, Span narrow) noexcept nogil:
    return (wide.low < narrow.low) * LEADING | (wide.high > narrow.high) * TRAILING


cdef int count_rules(RuleCounts* counts, Match match, const Side* sources, const Side* targets) except -1 nogil:
    cdef Token first = sources.tokens[match.start]
    cdef Span core = Span(first.position, first.position + match.size), words = Span(UNALIGNED, 0), wider
    cdef int32_t starts[MAX_GAPS + 1]
    cdef int32_t i, sides
    cdef Shape shape
    counts.samples += 1
    counts.source, counts.target = sentence_at(sources, match.start - first.position), sentence_at(targets, first.value)
    if counts.source == NULL or counts.target == NULL:
        counts.damaged = True
        return 0
    starts[0], starts[1], starts[2] = core.low, core.low + match.second, core.low + match.third
    for i in range(counts.gaps + 1):
        words = project(counts.source, starts[i], starts[i] + counts.runs[i], words)
    if words.high == 0:
        return 0
    shape.gap_count = 0
    shape.gaps[0] = shape.gaps[1] = Span(0, 0)
    for i in range(counts.gaps):
        if not add_gap(counts, &shape, starts[i] + counts.runs[i], starts[i + 1], False):
            return 0
        words = Span(min(words.low, shape.gaps[i].low), max(words.high, shape.gaps[i].high))
    if words.high - words.low > counts.limits.span:
        return 0
    shape.target = words
    shape.source = project(counts.target, words.low, words.high, core)
    shape.variant = sides_beyond(shape.source, core)
    if shape.variant:
        if not fits(counts, shape.variant) or shape.source.high - shape.source.low > counts.limits.span:
            return 0
        wider = project(counts.source, shape.source.low, shape.source.high, words)
        if sides_beyond(wider, words) or not add_edge_gaps(counts, &shape, core):
            return 0
    if edges_allowed(counts, shape.source):
        count_shape(counts, &shape)
    for sides in range(1, <int32_t>VARIANTS):
        if not sides & shape.variant and fits(counts, sides | shape.variant):
            count_with_edge_gaps(counts, shape, sides)
    return 0


cdef inline bint add_edge_gaps(RuleCounts* counts, Shape* shape, Span inner) noexcept nogil:
    """Turn what the shape's source span holds outside `inner` into gaps."""
    if shape.source.low < inner.low and not add_gap(counts, shape, shape.source.low, inner.low, True):
        return False
    return shape.source.high == inner.high or add_gap(counts, shape, inner.high, shape.source.high, False)


cdef int count_with_edge_gaps(RuleCounts* counts, Shape shape, int32_t sides) except -1 nogil:
    cdef Span inner = shape.source, done = shape.target, back
    cdef Span source = Span(inner.low - (sides & LEADING), inner.high + (sides >> 1))
    cdef int32_t length = counts.source[0].length
    if counts.limits.looseness:
        while sides & LEADING and source.low >= 0 and not aligned(counts.source, source.low):
            source.low -= 1
        while sides & TRAILING and source.high <= length and not aligned(counts.source, source.high - 1):
            source.high += 1
    if source.low < 0 or source.high > length or not edges_allowed(counts, source):
        return 0
    while sides_beyond(source, shape.source):
        if source.high - source.low > counts.limits.span or sides_beyond(source, inner) & ~sides:
            return 0
        shape.target = project(counts.source, source.low, shape.source.low, shape.target)
        shape.target = project(counts.source, shape.source.high, source.high, shape.target)
        if shape.target.high - shape.target.low > counts.limits.span:
            return 0
        shape.source = source
        back = project(counts.target, shape.target.low, done.low, source)
        source = project(counts.target, done.high, shape.target.high, back)
        done = shape.target
    shape.variant |= sides
    return count_shape(counts, &shape) if add_edge_gaps(counts, &shape, inner) else 0


cdef int count_shape(RuleCounts* counts, const Shape* shape) except -1 nogil:
    # Run i of the target side is bounds[2 * i]..bounds[2 * i + 1], and symbols[i] follows it.
    cdef int32_t bounds[2 * MAX_GAPS + 2]
    cdef int32_t symbols[MAX_GAPS]
    cdef int32_t i, gap
    cdef bint swapped = shape.gap_count == 2 and shape.gaps[1].low < shape.gaps[0].low
    bounds[0], bounds[2 * shape.gap_count + 1] = shape.target.low, shape.target.high
    for i in range(shape.gap_count):
        gap = i ^ swapped
        bounds[2 * i + 1], bounds[2 * i + 2], symbols[i] = shape.gaps[gap].low, shape.gaps[gap].high, -1 - gap
    for i in range(2 * shape.gap_count + 1):
        counts.damaged |= bounds[i] > bounds[i + 1]
    if counts.damaged:
        return 0
    counts.yields[shape.variant] += 1
    if counts.limits.looseness:
        return count_loosely(counts, shape, bounds, symbols, 0, counts.limits.looseness)
    return count_target(counts, shape, bounds, symbols)


cdef int count_loosely(
    RuleCounts* counts, const Shape* shape, int32_t* bounds, const int32_t* symbols, int32_t turn, int32_t allowance
) except -1 nogil:
    """Move each bound in turn over unaligned words: first the outer two outwards, then each gap's."""
    cdef int32_t last = 2 * shape.gap_count + 1
    if turn > last:
        return count_target(counts, shape, bounds, symbols)
    cdef int32_t bound = 0 if turn == 0 else last if turn == 1 else turn - 1
    cdef bint leftwards = turn == 0 or (turn > 1 and bound % 2)
    cdef int32_t original = bounds[bound], stop
    if leftwards:
        stop = bounds[bound - 1] if bound else 0
    else:
        stop = bounds[bound + 1] if bound < last else counts.target[0].length
    while bounds[last] - bounds[0] <= counts.limits.span:
        count_loosely(counts, shape, bounds, symbols, turn + 1, allowance)
        if allowance == 0 or bounds[bound] == stop or aligned(counts.target, bounds[bound] - leftwards):
            break
        bounds[bound] += -1 if leftwards else 1
        allowance -= 1
    bounds[bound] = original
    return 0


cdef int count_target(
    RuleCounts* counts, const Shape* shape, const int32_t* bounds, const int32_t* symbols
) except -1 nogil:
    cdef int32_t target[UNALIGNED]
    cdef int32_t run, i, size = 0
    cdef uint64_t key = 1 + shape.variant
    for run in range(shape.gap_count + 1):
        for i in range(bounds[2 * run], bounds[2 * run + 1]):
            target[size] = counts.target[i].value
            counts.damaged |= <size_t>target[size] >= counts.words
            size += 1
        if run < shape.gap_count:
            target[size] = symbols[run]
            size += 1
    for i in range(size):
        key = (key * 0x9E3779B97F4A7C15ULL + target[i]) ^ (key >> 29)
    cdef size_t number = map_setdefault(&counts.numbers, key, counts.rules.size())
    if number == counts.rules.size():
        counts.rules.push_back(Counted(shape.variant, counts.symbols.size(), size, 0, 0))
        counts.symbols.insert(counts.symbols.end(), &target[0], &target[0] + size)
    cdef Counted* rule = &counts.rules[number]
    rule.count += rule.last_sample != counts.samples
    rule.last_sample = counts.samples
    return 0
