"""Long tables of numbers, to and from text."""

from cpython.conversion cimport PyOS_string_to_double
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcmp, memcpy

import numpy as np

cdef enum:
    SKIP, NUMBER, TEXT


cdef inline bint is_digit(char letter) noexcept:
    return c"0" <= letter <= c"9"


cdef inline bint is_blank(char letter) noexcept:
    return letter == c" " or letter == c"\t"


def parse(bytes text not None, Py_ssize_t rows, char delimiter, list indices not None):
    cdef Py_ssize_t columns = len(indices), row, column, out, length, digits
    cdef bytes roles = bytes([SKIP if i is False else NUMBER if i is True else TEXT for i in indices])
    cdef const char *kinds = roles
    cdef double[:, ::1] table = np.empty((rows, columns - roles.count(SKIP)))
    cdef int64_t[:, ::1] previous = np.full((columns, 2), -1, np.int64)  # where each column's last text stood
    cdef const char *origin = text
    cdef const char *at = origin
    cdef const char *start
    cdef const char *end
    cdef char *stop
    cdef uint64_t whole
    cdef bint decimal, doubtful
    # The text ends with a line break and then a NUL, and no scan passes either.
    for row in range(rows):
        out, decimal, doubtful = 0, False, False
        for column in range(columns):
            if delimiter and column:
                if at[0] != delimiter:
                    return None
                at += 1
            elif not delimiter:
                while is_blank(at[0]):
                    at += 1
            start = at
            while at[0] and at[0] != c"\n" and (at[0] != delimiter if delimiter else not is_blank(at[0])):
                at += 1
            end = at
            if end - start >= 2 and start[0] == c'"' and (end - 1)[0] == c'"':
                start, end = start + 1, end - 1
            length = end - start
            if kinds[column] != NUMBER:
                if not length and not delimiter:
                    return None
                if previous[column, 1] == length and not memcmp(origin + previous[column, 0], start, length):
                    if kinds[column] == TEXT:
                        table[row, out] = table[row - 1, out]
                else:
                    word = start[:length].decode()
                    if '"' in word or (not column and word.lstrip().startswith("#")):
                        return None
                    if kinds[column] == TEXT:
                        table[row, out] = indices[column][word]
                    previous[column, 0], previous[column, 1] = start - origin, length
                out += kinds[column] == TEXT
                continue
            whole = digits = 0
            while is_digit(start[digits]):
                whole = 10 * whole + (start[digits] - 48)
                digits += 1
            if not digits:
                return None
            if digits == length and digits < 16:
                table[row, out] = whole
            else:
                table[row, out] = PyOS_string_to_double(start, &stop, NULL)
                if stop != end or table[row, out] > 1e300:
                    return None
                if start[digits] == c".":
                    decimal |= whole == 0
                    doubtful |= digits <= 3 and length == digits + 4 and table[row, out] > 1
            out += 1
        while not delimiter and is_blank(at[0]):
            at += 1
        if at[0] != c"\n" or (doubtful and not decimal):
            return None
        at += 1
    return np.asarray(table)


def format_rows(str prefix not None, const int64_t[:, ::1] numbers not None):
    cdef bytes lead = prefix.encode()
    cdef Py_ssize_t size = len(lead), row, column, used
    cdef bytearray buffer = bytearray(numbers.shape[0] * (size + 1 + 21 * numbers.shape[1]))
    cdef char *start = buffer
    cdef char *at = start
    cdef char digits[20]
    cdef uint64_t value
    for row in range(numbers.shape[0]):
        memcpy(at, <const char *>lead, size)
        at += size
        for column in range(numbers.shape[1]):
            value, used = numbers[row, column], 0
            while value or not used:
                digits[used] = 48 + value % 10
                value //= 10
                used += 1
            at[0] = c"\t"
            while used:
                used -= 1
                at += 1
                at[0] = digits[used]
            at += 1
        at[0] = c"\n"
        at += 1
    return start[: at - start].decode()
