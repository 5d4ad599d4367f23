"""The proposals that are not implemented, and the encodings by which each is recognised."""

BULK_MEMORY = "the bulk memory proposal, beyond memory.copy and memory.fill"
COMPACT_IMPORTS = "the compact import section proposal"
COMPONENTS = "the component model"
CUSTOM_PAGES = "the custom page sizes proposal"
EXCEPTIONS = "the exception handling proposal"
EXTENDED_CONSTANTS = "the extended constant expressions proposal"
FUNCTION_REFERENCES = "the typed function references proposal"
GC = "the garbage collection (GC) proposal"
MEMORY64 = "the memory64 proposal"
MULTIPLE_MEMORIES = "the multiple memories proposal"
REFERENCE_TYPES = "the reference types proposal"
SIMD = "the SIMD proposal"
TAIL_CALLS = "the tail call proposal"
THREADS = "the threads proposal"
WIDE_ARITHMETIC = "the wide arithmetic proposal"

BY_VALUE_TYPE = {
    0x7B: SIMD,
    **dict.fromkeys([0x6F, 0x70], REFERENCE_TYPES),
    **dict.fromkeys([0x63, 0x64], FUNCTION_REFERENCES),
    **dict.fromkeys([0x69, 0x74], EXCEPTIONS),
    **dict.fromkeys([*range(0x6A, 0x6F), *range(0x71, 0x74)], GC),
}

BY_TYPE_FORM = dict.fromkeys([0x4E, 0x4F, 0x50, 0x5E, 0x5F], GC)

BY_IMPORT_KIND = {4: EXCEPTIONS, **dict.fromkeys([0x7E, 0x7F], COMPACT_IMPORTS)}

BY_LIMITS_FLAGS = {
    **dict.fromkeys(range(2, 4), THREADS),
    **dict.fromkeys(range(4, 8), MEMORY64),
    **dict.fromkeys(range(8, 16), CUSTOM_PAGES),
}

BY_OPCODE = {
    **dict.fromkeys([*range(0x06, 0x0B), 0x18, 0x19, 0x1F], EXCEPTIONS),
    **dict.fromkeys([0x12, 0x13], TAIL_CALLS),
    **dict.fromkeys([0x14, 0x15, 0xD4, 0xD5, 0xD6], FUNCTION_REFERENCES),
    **dict.fromkeys([0x25, 0x26, 0xD0, 0xD1, 0xD2], REFERENCE_TYPES),
    **dict.fromkeys([0xD3, 0xFB], GC),
    0xFD: SIMD,
    0xFE: THREADS,
}

#: The opcodes that follow the prefix 0xFC.
BY_PREFIXED_OPCODE = {
    **dict.fromkeys([8, 9, 12, 13, 14], BULK_MEMORY),
    **dict.fromkeys([15, 16, 17], REFERENCE_TYPES),
    **dict.fromkeys(range(19, 23), WIDE_ARITHMETIC),
}
