"""Feature values as text. strtod and printf would take most of the time of reading a grammar or writing a list."""
from cpython.conversion cimport PyOS_string_to_double
from libc.math cimport fabs
from libc.stdint cimport uint64_t

cdef double LARGEST_VALUE = 1e30


cdef double read_number(const char* text, size_t size) except? -1 nogil:
    cdef size_t i, negative = size > 0 and text[0] == c"-"
    cdef uint64_t digits = 0
    cdef double scale = 0
    if negative < size <= 19 and c"0" <= text[size - 1] <= c"9":
        for i in range(negative, size):
            if c"0" <= text[i] <= c"9":
                digits = 10 * digits + (text[i] - c"0")
                scale *= 10
            elif text[i] == c"." and scale == 0:
                scale = 1
            else:
                break
        else:
            return (-1.0 if negative else 1.0) * digits / max(scale, 1.0)
    with gil:
        spelt = text[:size]
        try:
            scale = PyOS_string_to_double(spelt, NULL, NULL)
        except ValueError:
            scale = float("nan")
        if not fabs(scale) <= LARGEST_VALUE:
            raise ValueError(f"{spelt[:40].decode(errors='replace')!r} is not a feature value; write Name=0.5")
    return scale


cdef int format_number(double value, int precision, string* text) except -1 nogil:
    """Append what `%.*g` would print, for a precision up to 9."""
    cdef char digits[32]
    cdef double size = fabs(value), lowest = 1
    cdef int start = 32, decimals = 0, _
    for _ in range(precision - 1):
        lowest *= 10
    if size == 0:
        text.push_back(c"0")
        return 0
    if not 1e-4 <= size < lowest:
        with gil:
            text.append(<string>format(value, f".{precision}g").encode())
        return 0
    while size < lowest:
        size *= 10
        decimals += 1
    cdef uint64_t scaled = <uint64_t>(size + 0.5)
    while decimals and scaled % 10 == 0:
        scaled //= 10
        decimals -= 1
    while scaled or decimals >= 0:
        start -= 1
        digits[start] = c"0" + scaled % 10
        scaled //= 10
        decimals -= 1
        if decimals == 0:
            start -= 1
            digits[start] = c"."
    if value < 0:
        text.push_back(c"-")
    text.append(digits + start, 32 - start)
    return 0
