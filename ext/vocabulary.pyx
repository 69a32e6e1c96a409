"""The one owner of interned strings."""
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.stdint cimport int64_t
from libc.string cimport memchr

from smtfb._ext.hashing cimport hash_text, map_get, map_setdefault


cdef class Vocabulary:
    """Words numbered from 0 in order of arrival.

    A child continues its parent's numbers, and holds the words of one sentence that the model does not know, so they
    go when the sentence does. A parent must not grow while it has children; threads may then share it.
    """

    def __cinit__(self, Vocabulary parent=None):
        self.parent = parent
        self.first = 0 if parent is None else parent.size()
        self.starts.push_back(0)

    cdef int32_t size(self) noexcept nogil:
        return self.first + self.starts.size() - 1

    cdef int32_t find_hash(self, uint64_t key) noexcept nogil:
        cdef int32_t word = self.parent.find_hash(key) if self.first else -1
        return word if word >= 0 else map_get(&self.ids, key)

    cdef int32_t intern(self, const char* text, size_t size) except -1 nogil:
        cdef uint64_t key = hash_text(text, size)
        cdef int32_t word = self.find_hash(key)
        if word < 0:
            word = map_setdefault(&self.ids, key, self.size())
            self.text.append(text, size)
            self.text.push_back(b"\n")
            self.starts.push_back(self.text.size())
        return word

    cdef Spelling spelling(self, int32_t word) noexcept nogil:
        if word < self.first:
            return self.parent.spelling(word)
        cdef Spelling found
        word -= self.first
        found.text = self.text.data() + self.starts[word]
        found.size = self.starts[word + 1] - self.starts[word] - 1
        return found

    cdef str word(self, int32_t word):
        cdef Spelling found = self.spelling(word)
        return PyUnicode_DecodeUTF8(<char*>found.text, found.size, NULL)

    cpdef int32_t add(self, str word) except -1:
        """The word's id, new if need be."""
        cdef Py_ssize_t size
        cdef const char* text = PyUnicode_AsUTF8AndSize(word, &size)
        return self.intern(text, size)

    cpdef int32_t find(self, str word) except -2:
        """The word's id, or -1."""
        cdef Py_ssize_t size
        cdef const char* text = PyUnicode_AsUTF8AndSize(word, &size)
        return self.find_hash(hash_text(text, size))

    def add_sentences(self, sentences):
        """All words' ids as int32 bytes, and the bounds of the sentences among them as int64 bytes."""
        cdef vector[int32_t] words
        cdef vector[int64_t] starts = [0]
        for sentence in sentences:
            for word in sentence:
                words.push_back(self.add(word))
            starts.push_back(words.size())
        return (
            PyBytes_FromStringAndSize(<char*>words.data(), 4 * words.size()),
            PyBytes_FromStringAndSize(<char*>starts.data(), 8 * starts.size()),
        )

    def __len__(self):
        return self.size()

    def __contains__(self, str word):
        return self.find(word) >= 0

    def __getitem__(self, Py_ssize_t word):
        if not 0 <= word < self.size():
            raise IndexError(word)
        return self.word(word)

    def to_bytes(self):
        """Every word, the parent's too, each followed by a newline."""
        return (b"" if self.parent is None else self.parent.to_bytes()) + <bytes>self.text

    @staticmethod
    def from_bytes(bytes text, Vocabulary parent=None):
        """Raises ValueError unless the text is distinct words in UTF-8, each followed by a newline."""
        cdef Vocabulary vocabulary = Vocabulary(parent)
        text.decode()
        vocabulary.intern_lines(text, len(text))
        if vocabulary.text.size() != <size_t>len(text) or vocabulary.find("") >= vocabulary.first:
            raise ValueError("a word is empty, repeated or cut off")
        return vocabulary

    cdef int intern_lines(self, const char* text, size_t size) except -1 nogil:
        cdef const char* end = text + size
        cdef const char* newline
        while text < end:
            newline = <const char*>memchr(text, b"\n", end - text)
            if newline == NULL:
                break
            self.intern(text, newline - text)
            text = newline + 1
        return 0
