"""Writes the parses that a search has found as a chart: a rule for each fragment, and each step's features.

Features look at the whole prefix, so two parses share a subtree only if they agree up to its end.
"""
cimport cython
from libcpp.memory cimport make_shared
from libcpp.string cimport to_string

from smtfb._ext.chart cimport Bundle, Cell
from smtfb._ext.fragments cimport Fragment
from smtfb._ext.grammar cimport Grammar
from smtfb._ext.hashing cimport combine, hash_text, map_clear, map_setdefault, pair_key
from smtfb._ext.parse_features cimport key_of
from smtfb._ext.rules cimport RuleGroup, begin_rule
from smtfb._ext.vocabulary cimport Spelling, Vocabulary
from smtfb._ext.weights cimport Feature

from smtfb._ext.parse_features import Template

cdef size_t MOST_KEPT_KEYS = 1 << 17


@cython.final
cdef class ChartWriter:
    def __init__(self, FeatureFunctions functions, Steps steps, templates, bint named):
        self.functions, self.steps, self.describer, self.named = functions, steps, Describer(steps, templates), named
        self.template_names = [template.name.encode() for template in Template]

    cdef Chart write(self, const vector[int32_t]& parses):
        """`parses` are the last steps of complete parses."""
        vocabulary = Vocabulary(self.steps.question.vocabulary)
        cdef Grammar grammar = Grammar(self.functions, vocabulary)
        grammar.tables.push_back(make_shared[RuleTable]())
        chart = self.chart = Chart(self.functions, vocabulary, [grammar])
        self.rules, self.label = grammar.tables[0].get(), vocabulary.add("X")
        with nogil:
            map_clear(&self.cells)
            map_clear(&self.groups)
            if self.named or self.keys.size() > MOST_KEPT_KEYS:
                map_clear(&self.spelt)
                self.keys.clear()
            if not parses.empty():
                self.write_goal(parses)
        self.chart = None
        return chart

    cdef int write_goal(self, const vector[int32_t]& parses) except -1 nogil:
        cdef vector[int32_t] roots
        cdef int32_t step, group, begin
        cdef size_t i, j, place
        for i in range(parses.size()):
            self.path.clear()
            step = parses[i]
            while step > 0:
                self.path.push_back(step)
                step = self.steps.steps[step].previous
            place = self.path.size()
            roots.push_back(self.write_subtree(&place))
        group = self.chart.add_group(RuleGroup(&self.functions.goal, 0, 1))
        begin = self.chart.bundles.size()
        for i in range(parses.size()):
            self.describer.facts.clear()
            self.describer.describe_parse(parses[i])
            for j in range(self.describer.facts.size()):
                self.write_fact(&self.describer.facts[j], 0)
            self.chart.bundles.push_back(Bundle(group, self.chart.tails.size(), self.end_path()))
            self.chart.tails.push_back(roots[i])
        self.chart.cells.push_back(Cell(0, self.steps.size, begin, self.chart.bundles.size(), False))
        return self.chart.finish()

    cdef int32_t write_subtree(self, size_t* place) except -1 nogil:
        """The cell of the subtree that path[place - 1] opens. The path is read backwards, which is in pre-order."""
        cdef int32_t cell, node, closer = -1, first = self.path[place[0] - 1], last = first
        cdef size_t children = self.pending.size()
        place[0] -= 1
        while True:
            node = self.steps.steps[last].node
            if node < 0 or self.steps.nodes[node].opener != first:
                break
            if self.steps.fragments.fragments[self.steps.steps[self.path[place[0] - 1]].option.fragment].closes:
                place[0] -= 1
                closer = self.path[place[0]]
            else:
                cell = self.write_subtree(place)
                self.pending.push_back(cell)
            last = self.path[place[0]]
        cell = map_setdefault(&self.cells, pair_key(first, last), self.chart.cells.size())
        if <size_t>cell == self.chart.cells.size():
            self.write_cell(first, closer, children)
        self.pending.resize(children)
        return cell

    cdef int32_t write_cell(self, int32_t first, int32_t closer, size_t children) except -1 nogil:
        """Its span runs from the first to the last word that its subtree translates."""
        cdef Option option = self.steps.steps[first].option
        cdef Cell cell = Cell(0, 0, self.chart.bundles.size(), self.chart.bundles.size() + 1, False)
        cdef int32_t group = self.write_rule(option, self.pending.size() - children)
        cdef const Cell* child
        cdef size_t i
        if option.anchor >= 0:
            cell.start, cell.end = option.anchor, self.steps.steps[first].cursor + 1
        self.write_step(first)
        if closer >= 0:
            self.write_step(closer)
        self.chart.bundles.push_back(Bundle(group, self.chart.tails.size(), self.end_path()))
        for i in range(children, self.pending.size()):
            self.chart.tails.push_back(self.pending[i])
            child = &self.chart.cells[self.pending[i]]
            if child.end:
                cell.start = min(cell.start, child.start) if cell.end else child.start
                cell.end = max(cell.end, child.end)
        self.chart.cells.push_back(cell)
        return 0

    cdef int32_t write_rule(self, Option option, int32_t arity) except -1 nogil:
        cdef uint64_t key = combine(pair_key(option.fragment, arity), pair_key(option.mention, option.anchor))
        cdef int32_t i, end = option.anchor + (option.anchor >= 0)
        cdef int32_t group = map_setdefault(&self.groups, key, self.chart.groups.size())
        if <size_t>group < self.chart.groups.size():
            return group
        cdef const Fragment* fragment = &self.steps.fragments.fragments[option.fragment]
        cdef vector[int32_t] source, target
        cdef string ending
        cdef Spelling suffix
        if fragment.label >= 0:
            ending = to_string(fragment.leaves_end - fragment.leaves_begin + (option.mention >= 0) + arity)
            ending.insert(0, b"@")
            target.push_back(self.token(fragment.label, ending.data(), ending.size()))
        for i in range(fragment.leaves_begin, fragment.leaves_end):
            target.push_back(self.steps.fragments.leaves[i])
        if option.mention >= 0:
            suffix = self.chart.vocabulary.spelling(fragment.suffix)
            target.push_back(self.token(self.steps.question.mentions[option.mention].text, suffix.text, suffix.size))
            end = self.steps.question.mentions[option.mention].end
        for i in range(option.anchor, end):
            source.push_back(self.steps.question.words[i].spelling)
        for i in range(arity):
            source.push_back(-1 - self.label)
            target.push_back(-1 - i)
        begin_rule(self.rules, self.label, source.data(), source.size(), target.data(), target.size())
        self.functions.finish(self.rules, self.chart.vocabulary)
        return self.chart.add_group(RuleGroup(self.rules, self.rules.rules.size() - 1, self.rules.rules.size()))

    cdef int32_t token(self, int32_t stem, const char* ending, size_t size) except -1 nogil:
        cdef Spelling spelling = self.chart.vocabulary.spelling(stem)
        self.name.assign(spelling.text, spelling.size).append(ending, size)
        return self.chart.vocabulary.intern(self.name.data(), self.name.size())

    cdef int write_step(self, int32_t step) except -1 nogil:
        cdef Option option = self.steps.steps[step].option
        cdef uint64_t outcome = self.steps.fragments.fragments[option.fragment].atom
        cdef size_t i, context
        self.describer.facts.clear()
        self.describer.describe_question(self.steps.steps[step].previous)
        self.describer.describe_context(self.steps.steps[step].previous)
        context = self.describer.facts.size()
        self.describer.describe_option(self.steps.steps[step].previous, option)
        for i in range(self.describer.facts.size()):
            self.write_fact(&self.describer.facts[i], outcome if i < context else 0)
        return 0

    cdef int write_fact(self, const Fact* fact, uint64_t outcome) except -1 nogil:
        """A dense feature is named `Template`, and a sparse one `Q:Template:atom:atom>outcome`."""
        cdef size_t number = map_setdefault(&self.spelt, key_of(fact, outcome), self.keys.size())
        if number == self.keys.size():
            self.name.assign(b"Q:" if fact.first or outcome else b"").append(self.template_names[fact.template])
            self.spell_atom(c":", fact.first)
            self.spell_atom(c":", fact.second)
            self.spell_atom(c":", fact.third)
            self.spell_atom(c">", outcome)
            if self.named:
                self.chart.vocabulary.intern(self.name.data(), self.name.size())
            self.keys.push_back(hash_text(self.name.data(), self.name.size()))
        self.chart.path_features.push_back(Feature(self.keys[number], fact.value))
        return 0

    cdef inline int spell_atom(self, char separator, uint64_t atom) except -1 nogil:
        cdef Spelling spelling
        if atom:
            spelling = self.steps.question.vocabulary.spelling(self.steps.question.vocabulary.find_hash(atom))
            self.name.push_back(separator)
            self.name.append(spelling.text, spelling.size)
        return 0

    cdef int32_t end_path(self) except -1 nogil:
        self.chart.path_starts.push_back(self.chart.path_features.size())
        return self.chart.path_starts.size() - 2
