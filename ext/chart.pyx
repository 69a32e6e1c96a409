"""All parses of an input, packed. Nothing in a chart depends on the weights, so a tuner parses once."""
from smtfb._ext.rules cimport Rule, first_rule, target_of


cdef class Chart:
    def __init__(self, FeatureFunctions functions, Vocabulary vocabulary, list grammars):
        self.functions, self.vocabulary, self.grammars = functions, vocabulary, grammars
        self.path_starts.resize(2, 0)

    def __bool__(self):
        """Whether there is a parse."""
        return not self.cells.empty()

    @property
    def nbytes(self):
        """The memory that it keeps in use, with the grammars that were made for its input."""
        own = self.cells.capacity() * sizeof(Cell) + self.bundles.capacity() * sizeof(Bundle)
        own += self.tails.capacity() * 4 + self.groups.capacity() * sizeof(RuleGroup)
        own += self.path_features.capacity() * sizeof(Feature)
        own += self.vocabulary.text.capacity() + 24 * self.vocabulary.ids.slots.size()
        return own + sum([grammar.nbytes for grammar in self.grammars if grammar.vocabulary is self.vocabulary])

    cdef int add_group(self, RuleGroup group) except -1 nogil:
        self.groups.push_back(group)
        self.arities.push_back(first_rule(&group).arity)
        return self.groups.size() - 1

    cdef int finish(self) except -1 nogil:
        """Find the initial cells, where the search can score the start of the sentence at once."""
        cdef vector[int32_t] leading  # by group: the tail that opens all its targets, -1 for none, -2 until needed
        cdef vector[char] used
        cdef int32_t head, i, tail, opening
        cdef Bundle* bundle
        cdef Cell* cell
        if self.cells.size() > MAX_DEPTH and depth_of(self) > MAX_DEPTH:
            raise OverflowError("the input's derivations are nested too deeply")
        leading.resize(self.groups.size(), -2)
        used.resize(self.cells.size(), 0)
        for head in range(<int32_t>self.cells.size()):
            self.cells[head].initial = True
        for head in range(<int32_t>self.cells.size() - 1, -1, -1):
            cell = &self.cells[head]
            if not used[head] and <size_t>head + 1 < self.cells.size():
                continue
            for i in range(cell.bundles_begin, cell.bundles_end):
                bundle = &self.bundles[i]
                if cell.initial and leading[bundle.group] == -2:
                    leading[bundle.group] = leading_tail(&self.groups[bundle.group])
                opening = leading[bundle.group] if cell.initial else -1
                for tail in range(self.arities[bundle.group]):
                    used[self.tails[bundle.tails + tail]] = True
                    if tail != opening:
                        self.cells[self.tails[bundle.tails + tail]].initial = False
        return 0


cdef int32_t depth_of(Chart chart) except -1 nogil:
    cdef vector[int32_t] depths = vector[int32_t](chart.cells.size(), 1)
    cdef size_t cell
    cdef int32_t number, tail
    cdef const Bundle* bundle
    for cell in range(chart.cells.size()):
        for number in range(chart.cells[cell].bundles_begin, chart.cells[cell].bundles_end):
            bundle = &chart.bundles[number]
            for tail in range(bundle.tails, bundle.tails + chart.arities[bundle.group]):
                depths[cell] = max(depths[cell], 1 + depths[chart.tails[tail]])
    return depths.back()


cdef int32_t leading_tail(RuleGroup* group) noexcept nogil:
    cdef int32_t i, symbol = 0
    cdef const Rule* rule
    for i in range(group.begin, group.end):
        rule = &group.table.rules[i]
        if rule.arity == 0 or target_of(group.table, rule)[0] >= 0:
            return -1
        if i > group.begin and target_of(group.table, rule)[0] != symbol:
            return -1
        symbol = target_of(group.table, rule)[0]
    return -1 - symbol
