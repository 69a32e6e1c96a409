"""The n-gram lines of an ARPA file, a block at a time. smtfb.decoding.arpa handles the rest of the format."""
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memchr
from libcpp.string cimport string
from libcpp.vector cimport vector

from smtfb._ext.decimals cimport format_number, read_number
from smtfb._ext.hashing cimport hash_text
from smtfb._ext.vocabulary cimport Spelling, Vocabulary

from smtfb.errors import excerpt

cdef int PRECISION = 9  # significant digits that bring any float back exactly
cdef float LOG_ZERO = -99  # how ARPA files spell an impossible event; -inf would turn weighted sums into NaN
cdef uint64_t CAPITAL_UNKNOWN = hash_text(b"<UNK>", 5)  # some toolkits' spelling of word 0


cdef inline bint is_blank(char letter) noexcept nogil:
    return letter == c" " or letter == c"\t" or letter == c"\r"


cdef inline Spelling next_field(const char** cursor, const char* end) noexcept nogil:
    """Empty at the end of the line."""
    cdef Spelling field
    cdef const char* at = cursor[0]
    while at < end and is_blank(at[0]):
        at += 1
    field.text = at
    while at < end and not is_blank(at[0]):
        at += 1
    field.size = at - field.text
    cursor[0] = at
    return field


cdef str quoted(Spelling field):
    return excerpt(field.text[:field.size].decode("utf-8", "replace"))


cdef float parse_number(Spelling field) except? 1:
    try:
        return read_number(field.text, field.size)
    except ValueError:
        if field.text[:field.size].lower() in (b"-inf", b"-infinity"):
            return LOG_ZERO
        raise ValueError(f"expected a number, found {quoted(field)}") from None


cdef class SectionReader:
    """Collects the n-grams of one order. Unigrams add their words to the vocabulary, which starts with `<unk>`."""

    cdef Vocabulary vocabulary
    cdef int order
    cdef bint highest
    cdef vector[int32_t] words
    cdef vector[float] log_probs, backoffs
    cdef vector[bint] listed  # for each word, whether its unigram has been read
    cdef readonly Py_ssize_t lines
    """How many lines have been read whole, blank ones included."""

    def __cinit__(self, Vocabulary vocabulary not None, int order, bint highest):
        self.vocabulary = vocabulary
        self.order = order
        self.highest = highest

    def read(self, bytes block not None, Py_ssize_t offset):
        """Read whole lines from `offset` up to a heading, and return where that starts. A bad line is a ValueError."""
        cdef const char* start = block
        cdef const char* stop = start + len(block)
        cdef const char* line = start + offset
        cdef const char* cursor
        cdef const char* end
        cdef Spelling first
        while line < stop:
            end = <const char*>memchr(line, c"\n", stop - line)
            if end == NULL:
                end = stop
            cursor = line
            first = next_field(&cursor, end)
            if first.size:
                if first.text[0] == c"\\":
                    return line - start
                self.read_ngram(first, cursor, end)
            self.lines += 1
            line = end + 1
        return len(block)

    cdef int read_ngram(self, Spelling first, const char* cursor, const char* end) except -1:
        cdef float log_prob = parse_number(first), backoff = 0
        cdef Spelling field
        cdef int _
        if log_prob > 0:
            raise ValueError(f"the log probability {quoted(first)} is above 0")
        for _ in range(self.order):
            field = next_field(&cursor, end)
            if field.size == 0:
                raise ValueError(f"too few words for a {self.order}-gram")
            self.words.push_back(self.new_word(field) if self.order == 1 else self.known_word(field))
        field = next_field(&cursor, end)
        if field.size:
            backoff = parse_number(field)
        if next_field(&cursor, end).size or (self.highest and backoff != 0):
            raise ValueError(f"too many fields for a {self.order}-gram of this model")
        self.log_probs.push_back(log_prob)
        self.backoffs.push_back(backoff)
        return 0

    cdef int32_t new_word(self, Spelling field) except -1:
        try:
            spelling = field.text[:field.size].decode("utf-8")
        except UnicodeError:
            raise ValueError(f"the word {quoted(field)} is not UTF-8") from None
        cdef int32_t word = 0 if spelling == "<UNK>" else self.vocabulary.intern(field.text, field.size)
        self.listed.resize(self.vocabulary.size())
        if self.listed[word]:
            raise ValueError(f"the 1-gram {quoted(field)} is listed twice")
        self.listed[word] = True
        return word

    cdef int32_t known_word(self, Spelling field) except -1:
        cdef uint64_t key = hash_text(field.text, field.size)
        cdef int32_t word = 0 if key == CAPITAL_UNKNOWN else self.vocabulary.find_hash(key)
        if word < 0:
            raise ValueError(f"the word {quoted(field)} is not among the 1-grams")
        return word

    def columns(self):
        """Word ids (int32), log probabilities and back-off weights (float32), as writable bytes."""
        return (
            <bytearray>(<char*>self.words.data())[:4 * self.words.size()],
            <bytearray>(<char*>self.log_probs.data())[:4 * self.log_probs.size()],
            <bytearray>(<char*>self.backoffs.data())[:4 * self.backoffs.size()],
        )


def format_ngrams(
    Vocabulary vocabulary not None, const int32_t[:, :] grams, const float[:] log_probs, const float[:] backoffs
):
    """The lines of these n-grams. `backoffs` is None for the highest order."""
    cdef string text
    cdef Spelling word
    cdef Py_ssize_t row, column
    cdef int32_t words = vocabulary.size()
    if log_probs.shape[0] != grams.shape[0] or (backoffs is not None and backoffs.shape[0] != grams.shape[0]):
        raise ValueError("every n-gram needs one probability and one back-off weight")
    for row in range(grams.shape[0]):
        format_number(log_probs[row], PRECISION, &text)
        for column in range(grams.shape[1]):
            if not 0 <= grams[row, column] < words:
                raise IndexError(grams[row, column])
            word = vocabulary.spelling(grams[row, column])
            text.push_back(c" " if column else c"\t")
            text.append(word.text, word.size)
        if backoffs is not None:
            text.push_back(c"\t")
            format_number(backoffs[row], PRECISION, &text)
        text.push_back(c"\n")
    return PyBytes_FromStringAndSize(text.data(), text.size())
