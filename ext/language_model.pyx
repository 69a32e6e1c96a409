"""The interface of language models, and its implementation over any Python scorer."""
import threading

from cpython.unicode cimport PyUnicode_DecodeUTF8

from smtfb._ext.vocabulary cimport Vocabulary

# States made during a search are numbered from here, and forgotten when the thread's next search begins.
cdef uint32_t PASSING = 1 << 29


cdef class LanguageModel:
    cdef uint32_t index(self, Spelling word) except? 0 nogil:
        """The model's id of a word in ARPA spelling, or UNKNOWN_WORD."""
        raise NotImplementedError

    cdef int append(self, State* state, uint32_t word, float* score) except -1 nogil:
        """Add a word to a fragment and its log10 probability to `score`. The state stays valid for ever."""
        raise NotImplementedError

    cdef int look_up(self, State first, uint32_t second_left, Joint* joint) except -1 nogil:
        """Work out a join that is not in the memo."""
        raise NotImplementedError

    cdef int begin_search(self, vector[Joint]* memo) except -1 nogil:
        memo.resize(1 << MEMO_BITS)
        return 0


cdef class _Numbering:
    cdef list sequences
    cdef dict numbers
    cdef uint32_t first

    def __init__(self, first):
        self.sequences, self.numbers, self.first = [], {}, first

    cdef uint32_t number(self, tuple words) except? 0:
        found = self.numbers.get(words)
        if found is None:
            found = self.numbers[words] = self.first + len(self.sequences)
            self.sequences.append(words)
        return found


cdef class ScorerModel(LanguageModel):
    """A model that can only be asked, under the GIL, for `log_prob(context, word)`, such as a KenLM binary.

    A state numbers the first and the last `order - 1` words.
    """

    cdef object knows, log_prob, thread
    cdef Py_ssize_t reach
    cdef Vocabulary words
    cdef _Numbering lasting

    def __init__(self, order, knows, log_prob):
        self.knows, self.log_prob, self.reach = knows, log_prob, order - 1
        self.words = Vocabulary.from_bytes(b"<unk>\n<s>\n</s>\n")
        self.thread = threading.local()
        self.lasting = _Numbering(0)
        self.lasting.number(())
        self.start = State(CLOSED, self.lasting.number(("<s>",)[:self.reach]))

    cdef uint32_t index(self, Spelling word) except? 0 nogil:
        with gil:
            text = PyUnicode_DecodeUTF8(<char*>word.text, word.size, NULL)
            return self.words.add(text) if self.knows(text) else UNKNOWN_WORD

    cdef int append(self, State* state, uint32_t word, float* score) except -1 nogil:
        with gil:
            score[0] += self.extend(state, (self.words.word(word),), self.lasting)
        return 0

    cdef int look_up(self, State first, uint32_t second_left, Joint* joint) except -1 nogil:
        cdef State alone = State(0, 0)
        with gil:
            words, passing = self.spell(second_left), self.thread.passing
            joint.correction = self.extend(&first, words, passing) - self.extend(&alone, words, passing)
        joint.state = first
        return 0

    cdef int begin_search(self, vector[Joint]* memo) except -1 nogil:
        with gil:
            self.thread.passing = _Numbering(PASSING)
        memo.clear()
        return LanguageModel.begin_search(self, memo)

    cdef tuple spell(self, uint32_t number):
        number &= CLOSED - 1
        cdef _Numbering numbering = self.thread.passing if number >= PASSING else self.lasting
        return numbering.sequences[number - numbering.first]

    cdef double extend(self, State* state, tuple words, _Numbering numbering) except? -1:
        cdef double total = 0
        context = self.spell(state.right)
        if not state.left & CLOSED:
            left = context + words
            total += sum([bonus(length + 1) for length in range(len(context), min(len(left), self.reach))])
            state.left = numbering.number(left[:self.reach]) | (CLOSED if len(left) >= self.reach else 0)
        for word in words:
            total += self.log_prob(context, word)
            context = (context + (word,))[max(0, len(context) + 1 - self.reach):]
        state.right = numbering.number(context)
        return total
