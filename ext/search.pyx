"""Cube pruning (Chiang 2007) under one beam for the whole chart.

The outlook says how far behind the best derivation each cell starts. A cell outside the beam is never visited, and one
inside it keeps only as much of the beam as it has not already used. The pop limit is a cap on top of that.
"""
cimport cython
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from smtfb._ext.chart cimport Bundle, Cell, Chart
from smtfb._ext.features cimport FeatureFunctions
from smtfb._ext.forest cimport Edge, Forest, Node
from smtfb._ext.hashing cimport IndexMap, map_clear, map_setdefault, pair_key
from smtfb._ext.heap cimport heap_key, heap_pop, heap_push
from smtfb._ext.language_model cimport Joint, LanguageModel, State, join
from smtfb._ext.outlook cimport Outlook, Ranked, nth_rule
from smtfb._ext.rules cimport MAX_ARITY, TAIL_PIECE, Rule, RuleTable
from smtfb._ext.weights cimport Feature, Weights, weight_of

cdef enum:
    MAX_MODELS = 16
    MAX_CANDIDATES = 20000000

# These were chosen for model score against time on development sets, and are not sensitive.
cdef double OPTIMISM = 0.25    # in log10: what the language models are expected to add to a candidate
cdef double TRUST = 0.5        # how much of a candidate's own luck with them its successors are expected to share
cdef double INNER_SHARE = 0.6  # of the pop limit, for cells that are not initial: they are many, and lack their context


cdef struct Candidate:
    double score
    int32_t bundle
    int32_t rank    # of its rule in the bundle's group
    int32_t tails   # where its tails' hypotheses start in Search.tails
    int32_t raised  # the tail last moved on, or -1; successors move nothing before it, so each is made once
    int32_t next    # another candidate of the same hypothesis, or -1


cdef struct Hypothesis:
    double score
    int32_t candidate  # its best one, which heads the list of them all
    int32_t node       # its number in the forest, or -1


cdef struct Beam:
    # A cell's hypotheses, best first, are Search.hypotheses[begin:begin + size].
    int32_t begin
    int32_t size
    double floor  # candidates below this score stay out of the forest


cdef struct Model:
    void* model
    Joint* memo
    double weight


@cython.final
cdef class Search:
    """Searches one chart at a time, and keeps its working memory for the next."""

    cdef FeatureFunctions functions
    cdef Chart chart
    cdef Outlook outlook
    cdef vector[vector[Joint]] memos
    cdef vector[Model] models
    cdef vector[Beam] beams
    cdef vector[Hypothesis] hypotheses
    cdef vector[State] states  # one for each model, by hypothesis
    cdef vector[Candidate] candidates
    cdef vector[int32_t] tails
    cdef IndexMap copies
    # The cell in hand:
    cdef Cell cell
    cdef vector[uint64_t] heap
    cdef IndexMap recombined
    cdef vector[Hypothesis] fresh
    cdef vector[State] fresh_states
    cdef vector[uint64_t] order
    cdef double best, room, optimism
    cdef readonly double uncertainty  # the sum of the language models' absolute weights
    cdef readonly bint narrowed       # whether a wider beam would have let more into the last forest
    cdef readonly bint capped         # whether a higher pop limit would have

    def __init__(self, FeatureFunctions functions):
        if functions.models.size() > MAX_MODELS:
            raise ValueError(f"at most {MAX_MODELS} language models can be used together")
        self.functions, self.outlook = functions, Outlook()
        self.memos.resize(functions.models.size())
        self.models.resize(functions.models.size())

    def begin(self, Chart chart, Weights weights):
        """Take up a chart. Then `run` may be called any number of times."""
        cdef size_t i
        if chart.functions is not self.functions:
            raise ValueError("the chart is another decoder's")
        self.chart, self.uncertainty = chart, 0
        with nogil:
            for i in range(self.models.size()):
                self.models[i].model = self.functions.models[i].model
                (<LanguageModel>self.models[i].model).begin_search(&self.memos[i])
                self.models[i].memo = self.memos[i].data()
                self.models[i].weight = weight_of(weights, self.functions.models[i].score_key)
                self.uncertainty += fabs(self.models[i].weight)
            if not chart.cells.empty():
                self.outlook.rank_rules(chart, weights)
                self.outlook.estimate(chart)

    def run(self, double beam, size_t pop_limit, bint alternatives):
        """The forest within `beam` of the best score; without `alternatives`, only the best derivation."""
        cdef Forest forest = Forest(self.chart.vocabulary, self.functions.templates)
        cdef size_t cell
        self.narrowed = self.capped = False
        if self.chart.cells.empty():
            return forest
        with nogil:
            self.hypotheses.clear()
            self.states.clear()
            self.candidates.clear()
            self.tails.clear()
            self.beams.assign(self.chart.cells.size(), Beam(0, 0, 0))
            self.optimism = OPTIMISM * self.uncertainty
            for cell in range(self.chart.cells.size()):
                if self.outlook.slack[cell] <= beam and self.outlook.slack[cell] < INFINITY:
                    self.fill(cell, beam, pop_limit)
                elif self.outlook.slack[cell] < INFINITY:
                    self.narrowed = True
            self.mark_used(alternatives)
            self.write(forest)
        return forest

    cdef int fill(self, size_t cell, double beam, size_t pop_limit) except -1 nogil:
        cdef size_t pops = 0
        cdef int32_t item
        cdef double share
        self.cell = self.chart.cells[cell]
        self.best = -INFINITY
        self.room = beam - self.outlook.slack[cell]
        if self.models.size():
            share = (1 if self.cell.initial else INNER_SHARE) * (self.room / beam if 0 < beam < INFINITY else 1)
            pop_limit = 1 + <size_t>(share * (pop_limit - 1))
        self.fresh.clear()
        self.fresh_states.clear()
        map_clear(&self.recombined)
        self.queue_bundles(self.outlook.slack[cell], beam)
        while not self.heap.empty() and pops < pop_limit:
            if self.heap.front() < heap_key(self.best - self.room, -1):
                self.narrowed = True
                break
            item = heap_pop(&self.heap)
            if item < 0:
                self.consider_corner(~item)
            else:
                self.consider_successors(self.candidates[item])
                pops += 1
            if self.candidates.size() > MAX_CANDIDATES:
                raise OverflowError("the search is too large")
        self.capped |= pops == pop_limit and (not self.heap.empty() or self.fresh.size() > pop_limit)
        return self.keep_hypotheses(&self.beams[cell], pop_limit)

    cdef int queue_bundles(self, double slack, double beam) except -1 nogil:
        """A bundle waits under a hopeful guess, and meets the language model only if it reaches the top."""
        cdef int32_t number, tail
        cdef const Bundle* bundle
        cdef double score
        self.heap.clear()
        for number in range(self.cell.bundles_begin, self.cell.bundles_end):
            if slack + self.outlook.losses[number] > beam:
                self.narrowed = True
                continue
            bundle = &self.chart.bundles[number]
            score = self.outlook.best_rule[bundle.group] + self.outlook.path_scores[bundle.path] + self.optimism
            for tail in range(bundle.tails, bundle.tails + self.chart.arities[bundle.group]):
                score += self.hypotheses[self.beams[self.chart.tails[tail]].begin].score
            heap_push(&self.heap, heap_key(score, ~number))
        return 0

    cdef inline int consider_successors(self, Candidate parent) except -1 nogil:
        cdef const Bundle* bundle = &self.chart.bundles[parent.bundle]
        cdef int32_t tails[MAX_ARITY]
        cdef int32_t tail, arity = self.chart.arities[bundle.group]
        cdef const Beam* beam
        for tail in range(arity):
            tails[tail] = self.tails[parent.tails + tail]
        if parent.raised < 0 and parent.rank + 1 < self.outlook.rankings[bundle.group].size:
            self.consider(parent.bundle, parent.rank + 1, tails, -1)
        for tail in range(max(parent.raised, 0), arity):
            beam = &self.beams[self.chart.tails[bundle.tails + tail]]
            if tails[tail] + 1 < beam.begin + beam.size:
                tails[tail] += 1
                self.consider(parent.bundle, parent.rank, tails, tail)
                tails[tail] -= 1
        return 0

    cdef int consider_corner(self, int32_t number) except -1 nogil:
        cdef const Bundle* bundle = &self.chart.bundles[number]
        cdef int32_t tails[MAX_ARITY]
        cdef int32_t tail
        for tail in range(self.chart.arities[bundle.group]):
            tails[tail] = self.beams[self.chart.tails[bundle.tails + tail]].begin
        return self.consider(number, 0, tails, -1)

    cdef inline int consider(self, int32_t number, int32_t rank, const int32_t* tails, int32_t raised) except -1 nogil:
        """Score a candidate, recombine it and queue it."""
        cdef const Bundle* bundle = &self.chart.bundles[number]
        cdef const Ranked* rule = nth_rule(self.outlook, bundle.group, rank)
        cdef int32_t tail, arity = self.chart.arities[bundle.group]
        cdef double score = self.outlook.path_scores[bundle.path] - rule.first, floor = self.best - self.room
        cdef State states[MAX_MODELS]
        cdef float correction
        cdef size_t model
        cdef uint64_t key = 0
        for tail in range(arity):
            score += self.hypotheses[tails[tail]].score
        cdef double promise = score + self.optimism
        if promise < floor:
            self.narrowed = True
            return 0
        for model in range(self.models.size()):
            self.apply(model, bundle, rule.second, tails, &states[model], &correction)
            score += self.models[model].weight * correction
            key = key * 0xD6E8FEB86659FD93ULL + pair_key(states[model].left, states[model].right)
        promise += TRUST * (score - promise)
        if promise < floor:
            self.narrowed = True
            return 0
        heap_push(&self.heap, heap_key(promise, self.candidates.size()))
        self.candidates.push_back(Candidate(score, number, rank, self.tails.size(), raised, -1))
        for tail in range(arity):
            self.tails.push_back(tails[tail])
        self.best = max(self.best, score)
        return self.recombine(key, states)

    cdef inline int apply(
        self, size_t model, const Bundle* bundle, int32_t number, const int32_t* tails, State* state, float* correction
    ) except -1 nogil:
        """One model's state after a rule, and what it adds to the scores of the rule and its tails."""
        cdef RuleTable* table = self.chart.groups[bundle.group].table
        cdef const Rule* rule = &table.rules[number]
        cdef const State* pieces = table.pieces.data() + rule.pieces + model * rule.piece_count
        cdef State piece
        cdef int32_t i
        correction[0] = 0
        state[0] = State(0, 0)
        if self.cell.initial and not (
            rule.piece_count and pieces[0].left == TAIL_PIECE
            and self.chart.cells[self.chart.tails[bundle.tails + pieces[0].right]].initial
        ):
            state[0] = (<LanguageModel>self.models[model].model).start
        for i in range(rule.piece_count):
            piece = pieces[i]
            if piece.left == TAIL_PIECE:
                piece = self.states[tails[piece.right] * self.models.size() + model]
            join(<LanguageModel>self.models[model].model, self.models[model].memo, state, piece, correction)
        return 0

    cdef inline int recombine(self, uint64_t key, const State* states) except -1 nogil:
        cdef size_t model, number = map_setdefault(&self.recombined, key, self.fresh.size())
        cdef int32_t newest = self.candidates.size() - 1
        cdef Candidate* candidate = &self.candidates[newest]
        if number == self.fresh.size():
            self.fresh.push_back(Hypothesis(candidate.score, newest, -1))
            for model in range(self.models.size()):
                self.fresh_states.push_back(states[model])
            return 0
        cdef Hypothesis* hypothesis = &self.fresh[number]
        if candidate.score > hypothesis.score:
            candidate.next = hypothesis.candidate
            hypothesis.score, hypothesis.candidate = candidate.score, newest
        else:
            candidate.next = self.candidates[hypothesis.candidate].next
            self.candidates[hypothesis.candidate].next = newest
        return 0

    cdef int keep_hypotheses(self, Beam* beam, size_t limit) except -1 nogil:
        cdef size_t i, _, model, number
        beam.floor = self.best - self.room
        self.order.clear()
        for i in range(self.fresh.size()):
            if self.fresh[i].score >= beam.floor:
                heap_push(&self.order, heap_key(self.fresh[i].score - self.best, i))
            else:
                self.narrowed = True
        beam.begin, beam.size = self.hypotheses.size(), min(limit, self.order.size())
        for _ in range(<size_t>beam.size):
            number = heap_pop(&self.order)
            self.hypotheses.push_back(self.fresh[number])
            for model in range(self.models.size()):
                self.states.push_back(self.fresh_states[number * self.models.size() + model])
        return 0

    cdef int mark_used(self, bint alternatives) except -1 nogil:
        """From the goal down, unlink what stays out of the forest and give the other hypotheses a node of 0."""
        cdef int32_t cell, number, i
        cdef Candidate* candidate
        cdef Beam beam = self.beams.back()
        cdef double floor
        for number in range(beam.begin, beam.begin + (beam.size if alternatives else 1)):
            self.hypotheses[number].node = 0
        for cell in range(<int32_t>self.beams.size() - 1, -1, -1):
            beam = self.beams[cell]
            floor = beam.floor if alternatives else INFINITY
            for number in range(beam.begin, beam.begin + beam.size):
                candidate = &self.candidates[self.hypotheses[number].candidate]
                while self.hypotheses[number].node == 0:
                    for i in range(self.chart.arities[self.chart.bundles[candidate.bundle].group]):
                        self.hypotheses[self.tails[candidate.tails + i]].node = 0
                    while candidate.next >= 0 and self.candidates[candidate.next].score < floor:
                        self.narrowed = True
                        candidate.next = self.candidates[candidate.next].next
                    if candidate.next < 0:
                        break
                    candidate = &self.candidates[candidate.next]
        return 0

    cdef int write(self, Forest forest) except -1 nogil:
        cdef size_t cell
        cdef int32_t number, candidate
        map_clear(&self.copies)
        for cell in range(self.beams.size()):
            self.cell = self.chart.cells[cell]
            for number in range(self.beams[cell].begin, self.beams[cell].begin + self.beams[cell].size):
                if self.hypotheses[number].node < 0:
                    continue
                # The goal's hypotheses have no future to differ in, so they share one node.
                if cell + 1 < self.beams.size() or number == self.beams[cell].begin:
                    forest.nodes.push_back(Node(self.cell.start, self.cell.end, forest.edges.size(), 0))
                self.hypotheses[number].node = forest.nodes.size() - 1
                candidate = self.hypotheses[number].candidate
                while candidate >= 0:
                    self.write_edge(&self.candidates[candidate], forest)
                    candidate = self.candidates[candidate].next
                forest.nodes.back().edges_end = forest.edges.size()
        return 0

    cdef int write_edge(self, const Candidate* candidate, Forest forest) except -1 nogil:
        cdef const Bundle* bundle = &self.chart.bundles[candidate.bundle]
        cdef int32_t i, rule = nth_rule(self.outlook, bundle.group, candidate.rank).second
        cdef const int32_t* tails = self.tails.data() + candidate.tails
        cdef Edge edge = Edge(0, forest.tails.size(), forest.rows.size(), 0)
        cdef State state
        cdef float correction
        cdef size_t model
        edge.rule = forest.copy_rule(self.chart.groups[bundle.group].table, rule, &self.copies)
        for i in range(self.chart.arities[bundle.group]):
            forest.tails.push_back(self.hypotheses[tails[i]].node)
        for model in range(self.models.size()):
            self.apply(model, bundle, rule, tails, &state, &correction)
            if correction != 0:
                forest.rows.push_back(Feature(self.functions.models[model].score_key, correction))
        for i in range(self.chart.path_starts[bundle.path], self.chart.path_starts[bundle.path + 1]):
            forest.rows.push_back(self.chart.path_features[i])
        edge.row_end = forest.rows.size()
        forest.edges.push_back(edge)
        return 0
