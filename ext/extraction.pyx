"""On-demand extraction: the grammar of one input, from the patterns that the input and the corpus share."""
cimport cython
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libcpp.memory cimport make_shared, shared_ptr
from libcpp.vector cimport vector

from smtfb._ext.corpus_index cimport GAP, MARGIN, CorpusIndex, Match, Occurrences, Token, count_of
from smtfb._ext.features cimport FeatureFunctions
from smtfb._ext.grammar cimport Grammar
from smtfb._ext.hashing cimport IndexMap, combine, map_clear, map_get, map_setdefault, prefetch
from smtfb._ext.lattice cimport Lattice
from smtfb._ext.lexicon cimport Lexicon
from smtfb._ext.pattern_cache cimport Pattern, PatternCache
from smtfb._ext.rule_counts cimport (
    LEADING, MAX_GAPS, MAX_PATTERN, TRAILING, VARIANTS, Limits, RuleCounts, begin_counts, count_rules
)
from smtfb._ext.rule_scoring cimport RuleScorer
from smtfb._ext.rules cimport RuleGroup

from smtfb.storage.arrays import damaged_array

cdef enum:
    ABSENT = 0      # the number of every pattern that the corpus lacks
    CHEAP_SCAN = 16  # occurrences; finding a pattern absent among so few costs less than remembering it
    AHEAD = 8
    # A pattern with gaps is looked for around at most this many occurrences for each one to be sampled. That bounds the
    # time whatever the corpus's size, and loses only chance meetings of very frequent words.
    SCANS_PER_SAMPLE = 12


@cython.final
cdef class Extractor:
    """One for each thread; they share the index, the lexicon and the cache."""

    cdef CorpusIndex index
    cdef PatternCache cache
    cdef FeatureFunctions functions
    cdef RuleScorer scorer
    cdef RuleCounts counts
    cdef Limits limits
    cdef size_t sample_size
    cdef Occurrences scanned
    cdef vector[Match] sample
    # The input in hand:
    cdef Lattice lattice
    cdef Grammar grammar
    cdef int32_t start, horizon
    cdef int32_t left_out_begin, left_out_end  # positions in the corpus
    cdef IndexMap numbers                      # of its patterns, by their keys
    cdef vector[shared_ptr[Pattern]] patterns
    cdef vector[uint8_t] added                 # by pattern: a bit for each variant that is in the grammar
    cdef int32_t symbols[MAX_PATTERN]

    def __init__(
        self, CorpusIndex index, Lexicon lexicon, PatternCache cache, FeatureFunctions functions, *,
        int32_t max_span, int32_t max_symbols, int32_t max_gaps, int32_t looseness, size_t sample_size,
        bint marked=False,
    ):
        if not (0 < max_span <= MARGIN - 16 and 0 < max_symbols <= MAX_PATTERN and 0 <= max_gaps <= MAX_GAPS):
            raise ValueError("the limits on rules are out of range")
        self.index, self.cache, self.functions = index, cache, functions
        self.scorer = RuleScorer(functions, lexicon, marked)
        self.limits = self.counts.limits = Limits(max_span, max_symbols, max_gaps, looseness)
        self.sample_size, self.counts.words = sample_size, len(functions.vocabulary)

    def extract(self, Lattice lattice, int32_t leave_out=-1):
        """The rules that can apply to the input, learnt from all sentence pairs but number `leave_out`."""
        cdef int32_t start
        grammar = self.grammar = Grammar(self.functions, lattice.vocabulary, self.limits.span)
        self.lattice = lattice
        self.left_out_begin = self.left_out_end = 0
        if 0 <= leave_out < self.index.sentence_count:
            self.left_out_begin = self.index.sentence_starts[leave_out]
            self.left_out_end = self.index.sentence_starts[leave_out + 1]
        try:
            with nogil:
                map_clear(&self.numbers)
                self.patterns.resize(1)
                self.added.assign(1, 0)
                for start in range(lattice.size - 1, -1, -1):
                    self.start, self.horizon = start, lattice.horizon(start, self.limits.span)
                    self.grow(0, 0, 0, ABSENT, start)
        finally:
            self.patterns.clear()
            self.grammar = self.lattice = None
        return grammar

    cdef int grow(self, int32_t size, int32_t gaps, uint64_t key, int32_t prefix, int32_t position) except -1 nogil:
        """Go on from the first `size` symbols with each word that leaves `position`."""
        cdef int32_t arc, end, number, resumed
        cdef uint64_t longer
        for arc in range(self.lattice.first_arc[position], self.lattice.first_arc[position + 1]):
            end = self.lattice.arcs[arc].end
            if end > self.horizon:
                continue
            self.symbols[size] = self.lattice.arcs[arc].word
            longer = combine(key, self.symbols[size])
            number = self.find(self.symbols, size + 1, longer, prefix)
            if number == ABSENT:
                continue
            self.add_variants(number, end)
            if size + 1 < self.limits.symbols:
                self.grow(size + 1, gaps, longer, number, end)
            if size + 2 < self.limits.symbols and gaps < self.limits.gaps:
                self.symbols[size + 1] = GAP
                for resumed in range(end + 1, self.horizon):
                    self.grow(size + 2, gaps + 1, combine(longer, GAP), number, resumed)
        return 0

    cdef int add_variants(self, int32_t number, int32_t end) except -1 nogil:
        cdef Pattern* pattern = self.patterns[number].get()
        cdef int32_t variant, sides = (self.start > 0) * LEADING | (end < self.lattice.size) * TRAILING
        for variant in range(<int32_t>VARIANTS):
            if variant & ~sides or self.added[number] >> variant & 1:
                continue
            if pattern.bounds[variant] < pattern.bounds[variant + 1]:
                if not self.added[number]:
                    self.grammar.tables.push_back(pattern.rules)
                self.added[number] |= 1 << variant
                self.grammar.add_group(
                    RuleGroup(pattern.rules.get(), pattern.bounds[variant], pattern.bounds[variant + 1])
                )
        return 0

    cdef int32_t find(self, const int32_t* core, int32_t size, uint64_t key, int32_t prefix) except -1 nogil:
        """A core pattern's number. `prefix` is that of the pattern without its last word."""
        cdef int32_t number = map_get(&self.numbers, key), suffix = ABSENT, skipped
        cdef shared_ptr[Pattern] pattern
        if number >= 0:
            return number
        if size > 1:
            # Starts are taken from right to left, so the pattern without its first word has been looked for. Only a
            # lattice's uneven spans can have kept it from that, and then the longer pattern is too wide as well.
            skipped = 1 + (core[1] == GAP)
            suffix = max(map_get(&self.numbers, key_of(core + skipped, size - skipped)), <int32_t>ABSENT)
            if suffix == ABSENT:
                return ABSENT
        # Leaving a pair out changes the rules, so such runs share only the occurrences, under keys of their own.
        cdef uint64_t shared_key = ~key if self.left_out_end else key
        if not self.cache.get(shared_key, &pattern):
            if self.locate(core, size, prefix, suffix):
                pattern = make_shared[Pattern]()
                self.fill(core, size, pattern.get())
                self.cache.put(shared_key, &pattern)
            elif size > 1 and min(self.count(prefix), self.count(suffix)) > CHEAP_SCAN:
                self.cache.put(shared_key, &pattern)
        if pattern.get() == NULL:
            return map_setdefault(&self.numbers, key, ABSENT)
        if self.left_out_end:
            pattern = make_shared[Pattern](pattern.get()[0])
            self.extract_rules(core, size, &pattern.get().occurrences, pattern.get())
        self.patterns.push_back(pattern)
        self.added.push_back(0)
        return map_setdefault(&self.numbers, key, self.patterns.size() - 1)

    cdef inline size_t count(self, int32_t number) noexcept nogil:
        return count_of(&self.patterns[number].get().occurrences)

    cdef int locate(self, const int32_t* core, int32_t size, int32_t prefix, int32_t suffix) except -1 nogil:
        """Leave the pattern's occurrences in `scanned`, and return whether it has any."""
        cdef const Occurrences* shorter
        self.scanned.listed.clear()
        self.scanned.low = self.scanned.high = 0
        self.scanned.thinning = 1
        if size == 1:
            self.index.narrow(&self.scanned, 0, core[0])
            return count_of(&self.scanned) > 0
        shorter = &self.patterns[prefix].get().occurrences
        if shorter.listed.empty() and core[size - 2] != GAP:
            self.scanned.low, self.scanned.high = shorter.low, shorter.high
            self.index.narrow(&self.scanned, size - 1, core[size - 1])
        else:
            self.scan(core, size, shorter, &self.patterns[suffix].get().occurrences)
        return count_of(&self.scanned) > 0

    cdef int scan(
        self, const int32_t* core, int32_t size, const Occurrences* prefix, const Occurrences* suffix
    ) except -1 nogil:
        cdef bint rightwards = count_of(prefix) * prefix.thinning <= count_of(suffix) * suffix.thinning
        cdef const Occurrences* shorter = prefix if rightwards else suffix
        cdef bint gap = core[size - 2 if rightwards else 1] == GAP
        self.index.choose(shorter, size - 1 - gap, SCANS_PER_SAMPLE * self.sample_size, &self.sample)
        self.scanned.thinning = shorter.thinning * count_of(shorter) / self.sample.size()
        if rightwards:
            return self.index.extend_right(&self.sample, core, size, self.limits.span, &self.scanned.listed)
        return self.index.extend_left(&self.sample, core, size, self.limits.span, &self.scanned.listed)

    cdef int fill(self, const int32_t* core, int32_t size, Pattern* pattern) except -1 nogil:
        if self.left_out_end or size < self.limits.symbols:
            pattern.occurrences = self.scanned
        return 0 if self.left_out_end else self.extract_rules(core, size, &self.scanned, pattern)

    cdef int extract_rules(
        self, const int32_t* core, int32_t size, const Occurrences* occurrences, Pattern* pattern
    ) except -1 nogil:
        cdef size_t i, kept = 0
        cdef const Token* first
        cdef const Token* last
        cdef const Token* sources = self.index.sources.tokens
        cdef const Token* targets = self.index.targets.tokens
        self.index.choose(occurrences, size, self.sample_size, &self.sample)
        for i in range(self.sample.size()):
            if not self.left_out_begin <= self.sample[i].start < self.left_out_end:
                prefetch(sources + self.sample[i].start - 1)
                prefetch(sources + self.sample[i].start + self.sample[i].size)
                self.sample[kept] = self.sample[i]
                kept += 1
        self.sample.resize(kept)
        begin_counts(&self.counts, core, size)
        for i in range(self.sample.size() + AHEAD):
            if i < self.sample.size():
                first = sources + self.sample[i].start
                last = first + self.sample[i].size - 1
                prefetch(targets + first.value + (first.low if first.high else first.position))
                prefetch(targets + first.value + (last.high if last.high else last.position))
            if i >= AHEAD:
                count_rules(&self.counts, self.sample[i - AHEAD], &self.index.sources, &self.index.targets)
        if self.counts.damaged:
            with gil:
                raise damaged_array(self.index.arrays["sources"], self.index.arrays["targets"])
        return self.scorer.score(core, &self.counts, pattern)


cdef inline uint64_t key_of(const int32_t* core, int32_t size) noexcept nogil:
    cdef uint64_t key = 0
    cdef int32_t symbol
    for symbol in core[:size]:
        key = combine(key, symbol)
    return key
