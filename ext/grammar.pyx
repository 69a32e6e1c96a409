"""A synchronous grammar: groups of rules, under a trie of their source sides."""
from libc.stdint cimport uint64_t
from libcpp.memory cimport make_shared

from smtfb._ext.features cimport feature_key
from smtfb._ext.hashing cimport combine, map_setdefault, pair_key
from smtfb._ext.lattice cimport Arc, Lattice
from smtfb._ext.rules cimport (
    MAX_ARITY, MAX_RULE_FEATURES, MAX_SYMBOLS, Rule, add_feature, begin_rule, bytes_of_rules, first_rule, source_of
)
from smtfb._ext.weights cimport Feature


cdef class Grammar:
    """New words go into `vocabulary`, which descends from that of the feature functions."""

    def __init__(self, FeatureFunctions functions, Vocabulary vocabulary, int32_t max_span=0, bint anchored=False):
        self.functions, self.vocabulary, self.max_span, self.anchored = functions, vocabulary, max_span, anchored
        self.prefixes.push_back(Prefix(-1, False, False))

    def __len__(self):
        return sum([self.groups[i].end - self.groups[i].begin for i in range(self.groups.size())])

    @property
    def nbytes(self):
        """The memory that it keeps in use, some of which other grammars may share."""
        cdef size_t i, total = self.children.slots.size() * 16 + self.prefixes.size() * 32
        for i in range(self.tables.size()):
            total += bytes_of_rules(self.tables[i].get())
        return total

    def first_feature_names(self):
        """The names among the first thousand features of its first table, which in most grammars are all of them."""
        cdef size_t i
        cdef RuleTable* table = <RuleTable*>NULL if self.tables.empty() else self.tables[0].get()
        words = {
            self.vocabulary.find_hash(table.features[i].key)
            for i in range(0 if table == NULL else min(table.features.size(), <size_t>1000))
        }
        return {self.vocabulary[word] for word in words if word >= 0}

    def add_rules(self, rules):
        """Add rules `(label, source, target, features)`.

        On the source side a non-terminal is the 1-tuple of its label. On the target side it is the number of its
        partner on the source side, from 0. Everything else is a word.
        """
        cdef RuleTable table
        cdef vector[int32_t] source, target
        cdef Vocabulary words = self.vocabulary
        for label, source_side, target_side, features in rules:
            source = [words.add(part) if isinstance(part, str) else -1 - words.add(part[0]) for part in source_side]
            target = [words.add(part) if isinstance(part, str) else -1 - part for part in target_side]
            arity = sum([not isinstance(part, str) for part in source_side])
            if sorted([part for part in target_side if not isinstance(part, str)]) != list(range(arity)):
                raise ValueError(f"{target_side} must use each non-terminal of {source_side} once")
            if not source.size() or max(source.size(), target.size()) > MAX_SYMBOLS or arity > MAX_ARITY:
                raise ValueError(f"the rule for {source_side} is empty or too long")
            if len(features) > MAX_RULE_FEATURES:
                raise ValueError(f"the rule for {source_side} has too many features")
            begin_rule(&table, words.add(label), source.data(), source.size(), target.data(), target.size())
            for name, value in features.items():
                add_feature(&table, Feature(feature_key(name, words), value))
            self.functions.finish(&table, words)
        self.add_table(&table)

    def add_pass_through(self, Lattice lattice, str label):
        """Add a rule that copies each word of the lattice."""
        cdef RuleTable table
        cdef IndexMap seen
        cdef Arc* arc
        cdef size_t i
        cdef int32_t head = self.vocabulary.add(label)
        cdef uint64_t key = feature_key("PassThrough", self.vocabulary)
        # Too short a job to be worth handing the GIL over.
        for i in range(lattice.arcs.size()):
            arc = &lattice.arcs[i]
            if arc.copy >= 0 and <size_t>map_setdefault(&seen, pair_key(arc.word, arc.copy), i) == i:
                begin_rule(&table, head, &arc.word, 1, &arc.copy, 1)
                table.rules.back().copies = True
                add_feature(&table, Feature(key, 1))
                self.functions.finish(&table, self.vocabulary)
        self.add_table(&table)

    cdef int add_group(self, RuleGroup group) except -1 nogil:
        """Add a group whose table is in `tables`."""
        cdef const Rule* rule = first_rule(&group)
        cdef const int32_t* source = source_of(group.table, rule)
        cdef int32_t i, prefix = 0, number = self.groups.size()
        self.groups.push_back(group)
        if rule.source_size == 1 and rule.arity == 1:
            self.unary.push_back(number)
            self.next_group.push_back(-1)
            return 0
        for i in range(rule.source_size):
            if source[i] < 0:
                self.prefixes[prefix].takes_label = True
            else:
                self.prefixes[prefix].takes_word = True
            prefix = map_setdefault(&self.children, pair_key(prefix, source[i]), self.prefixes.size())
            if <size_t>prefix == self.prefixes.size():
                self.prefixes.push_back(Prefix(-1, False, False))
        self.next_group.push_back(self.prefixes[prefix].group)
        self.prefixes[prefix].group = number
        return 0

    cdef int add_table(self, RuleTable* table) except -1 nogil:
        """Take over finished rules in any order, leaving `table` empty."""
        cdef IndexMap numbers
        cdef vector[int32_t] group_of
        cdef vector[RuleGroup] groups
        cdef uint64_t key
        cdef size_t i, j
        cdef int32_t total = 0
        self.tables.push_back(make_shared[RuleTable]())
        cdef RuleTable* own = self.tables.back().get()
        for i in range(table.rules.size()):
            key = combine(0, table.rules[i].label)
            for j in range(table.rules[i].source_size):
                key = combine(key, source_of(table, &table.rules[i])[j])
            group_of.push_back(map_setdefault(&numbers, key, groups.size()))
            groups.resize(numbers.count, RuleGroup(own, 0, 0))
            groups[group_of[i]].end += 1
        for i in range(groups.size()):
            groups[i].begin = total
            total += groups[i].end
            groups[i].end = groups[i].begin
        own.rules.resize(total)
        for i in range(table.rules.size()):
            own.rules[groups[group_of[i]].end] = table.rules[i]
            groups[group_of[i]].end += 1
        table.rules.clear()
        own.symbols.swap(table.symbols)
        own.features.swap(table.features)
        own.pieces.swap(table.pieces)
        for i in range(groups.size()):
            self.add_group(groups[i])
        return 0
