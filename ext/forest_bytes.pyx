"""A forest as bytes: its arrays as they lie in memory, each after its length. They are checked when read back."""
from libc.math cimport isfinite
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy
from libcpp.string cimport string
from libcpp.vector cimport vector

from smtfb._ext.chart cimport MAX_BUNDLES, MAX_DEPTH
from smtfb._ext.forest cimport Edge, Forest, Node, arity_of, tail_of
from smtfb._ext.rules cimport MAX_ARITY, Rule, source_of, target_of
from smtfb._ext.vocabulary cimport Vocabulary
from smtfb._ext.weights cimport Feature

ctypedef fused Item:
    char
    int32_t
    Node
    Edge
    Rule
    Feature


cdef struct Cursor:
    const uint8_t* at
    size_t left


cdef int put(string* stored, const Item* items, uint64_t count) except -1 nogil:
    stored.append(<const char*>&count, 8)
    stored.append(<const char*>items, count * sizeof(Item))
    return 0


cdef int take(Cursor* cursor, vector[Item]* items) except -1 nogil:
    cdef uint64_t count = 0
    if cursor.left >= 8:
        memcpy(&count, cursor.at, 8)
    if cursor.left < 8 or count > (cursor.left - 8) // sizeof(Item):
        raise ValueError("the forest is cut off")
    items.resize(count)
    if count:
        memcpy(items.data(), cursor.at + 8, count * sizeof(Item))
    cursor.at += 8 + count * sizeof(Item)
    cursor.left -= 8 + count * sizeof(Item)
    return 0


def forest_to_bytes(Forest forest):
    """Of the vocabulary, only the input's own words are written."""
    cdef string stored
    cdef int32_t templates = forest.templates
    with nogil:
        put[int32_t](&stored, &templates, 1)
        put[char](&stored, forest.vocabulary.text.data(), forest.vocabulary.text.size())
        put[Node](&stored, forest.nodes.data(), forest.nodes.size())
        put[Edge](&stored, forest.edges.data(), forest.edges.size())
        put[int32_t](&stored, forest.tails.data(), forest.tails.size())
        put[Feature](&stored, forest.rows.data(), forest.rows.size())
        put[Rule](&stored, forest.rules.rules.data(), forest.rules.rules.size())
        put[int32_t](&stored, forest.rules.symbols.data(), forest.rules.symbols.size())
        put[Feature](&stored, forest.rules.features.data(), forest.rules.features.size())
    return <bytes>stored


def forest_from_bytes(const uint8_t[::1] stored, Vocabulary parent):
    """`parent` is the vocabulary of the decoder that made it. Raises ValueError if the bytes are not a forest."""
    cdef Forest forest = Forest(parent, 0)
    cdef Cursor cursor = Cursor(&stored[0], stored.shape[0])
    cdef vector[int32_t] templates
    cdef vector[char] words
    with nogil:
        take[int32_t](&cursor, &templates)
        take[char](&cursor, &words)
        take[Node](&cursor, &forest.nodes)
        take[Edge](&cursor, &forest.edges)
        take[int32_t](&cursor, &forest.tails)
        take[Feature](&cursor, &forest.rows)
        take[Rule](&cursor, &forest.rules.rules)
        take[int32_t](&cursor, &forest.rules.symbols)
        take[Feature](&cursor, &forest.rules.features)
        with gil:
            forest.vocabulary = Vocabulary.from_bytes(words.data()[:words.size()] if words.size() else b"", parent)
        if not (
            templates.size() == 1 and all_finite(&forest.rows) and all_finite(&forest.rules.features)
            and rules_hold(forest) and edges_hold(forest) and derivations_fit(forest)
        ):
            raise ValueError("the forest is damaged")
        forest.templates = templates[0]
    return forest


cdef bint all_finite(const vector[Feature]* features) noexcept nogil:
    cdef size_t i
    for i in range(features.size()):
        if not isfinite(features[0][i].value):
            return False
    return True


cdef bint rules_hold(Forest forest) noexcept nogil:
    cdef const Rule* rule
    cdef size_t number
    cdef int32_t symbol, gaps, words = forest.vocabulary.size()
    cdef uint64_t tails
    for number in range(forest.rules.rules.size()):
        rule = &forest.rules.rules[number]
        if <size_t>rule.symbols + rule.source_size + rule.target_size > forest.rules.symbols.size():
            return False
        if <size_t>rule.features + rule.feature_count > forest.rules.features.size():
            return False
        if not 0 <= rule.label < words or rule.arity > MAX_ARITY:
            return False
        gaps, tails = 0, 0
        for symbol in source_of(&forest.rules, rule)[:rule.source_size]:
            gaps += symbol < 0
            if not -words <= symbol < words:
                return False
        for symbol in target_of(&forest.rules, rule)[:rule.target_size]:
            if not -<int32_t>rule.arity <= symbol < words or (symbol < 0 and tails >> (-1 - symbol) & 1):
                return False
            if symbol < 0:
                tails |= 1ULL << (-1 - symbol)
                gaps += MAX_ARITY + 1
        if gaps != (MAX_ARITY + 2) * rule.arity:
            return False
    return True


cdef bint edges_hold(Forest forest) noexcept nogil:
    cdef int32_t node, number, tail, arity, edges = 0
    cdef const Edge* edge
    for node in range(<int32_t>forest.nodes.size()):
        if not edges == forest.nodes[node].edges_begin < forest.nodes[node].edges_end <= <int64_t>forest.edges.size():
            return False
        edges = forest.nodes[node].edges_end
        for number in range(forest.nodes[node].edges_begin, edges):
            edge = &forest.edges[number]
            if <size_t>edge.rule >= forest.rules.rules.size():
                return False
            arity = forest.rules.rules[edge.rule].arity
            if edge.tails < 0 or <size_t>edge.tails + arity > forest.tails.size():
                return False
            if not 0 <= edge.row_begin <= edge.row_end <= <int64_t>forest.rows.size():
                return False
            for tail in range(edge.tails, edge.tails + arity):
                if not 0 <= forest.tails[tail] < node:
                    return False
    return <size_t>edges == forest.edges.size()


cdef int derivations_fit(Forest forest) except -1 nogil:
    """Whether all lie inside the input, and are no deeper and no larger than those of a chart can be."""
    cdef vector[int32_t] depths = vector[int32_t](forest.nodes.size(), 1), sizes = depths
    cdef int32_t node, edge, tail, size
    for node in range(<int32_t>forest.nodes.size()):
        for edge in range(forest.nodes[node].edges_begin, forest.nodes[node].edges_end):
            size = 1
            for tail in range(arity_of(forest, edge)):
                depths[node] = max(depths[node], 1 + depths[tail_of(forest, edge, tail)])
                size += sizes[tail_of(forest, edge, tail)]
            sizes[node] = max(sizes[node], size)
        if depths[node] > MAX_DEPTH or sizes[node] > MAX_BUNDLES:
            return False
        if not 0 <= forest.nodes[node].start <= forest.nodes[node].end <= forest.nodes.back().end:
            return False
    return True
