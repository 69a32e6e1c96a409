from libcpp.string cimport string


cdef double read_number(const char* text, size_t size) except? -1 nogil
cdef int format_number(double value, int precision, string* text) except -1 nogil
