"""Runs a program on a kernel that refuses `namespaces`, as Docker's does, or `landlock`."""

import ctypes
import errno
import os
import platform
import struct
import sys

LOAD, IF_EQUAL, IF_ANY_BIT, RETURN = 0x20, 0x15, 0x45, 0x06
ALLOW, FAIL = 0x7FFF0000, 0x50000
CLONE = {"x86_64": 56, "aarch64": 220}[platform.machine()]
NEW_USER, LANDLOCK_CREATE_RULESET = 0x10000000, 444

TESTS = {
    "namespaces": [(IF_EQUAL, 0, 3, CLONE), (LOAD, 0, 0, 16), (IF_ANY_BIT, 0, 1, NEW_USER)],
    "landlock": [(IF_EQUAL, 0, 1, LANDLOCK_CREATE_RULESET)],
}
VERDICTS = [(RETURN, 0, 0, FAIL | errno.EPERM), (RETURN, 0, 0, ALLOW)]
rules = [(LOAD, 0, 0, 0), *TESTS[sys.argv[1]], *VERDICTS]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
prctl, number = ctypes.CDLL(None).prctl, ctypes.c_ulong
assert prctl(38, number(1), number(0), number(0), number(0)) == 0
assert prctl(22, number(2), struct.pack("HP", len(rules), ctypes.addressof(code))) == 0
os.execv(sys.argv[2], sys.argv[2:])
