"""This module makes a Go program's random numbers repeatable.

Fixing the seed that Go gets at its start is not enough for that.

Each thread of its runtime has a generator, and a goroutine runs on whichever thread is free. So
`runtime.rand` is replaced by one that counts the calls from each place in the program, and the
order of maps is made a constant. Go keeps the names of its functions even in a stripped file.

Before Go 1.22 the generator is inlined, and can't be replaced. Each thread seeds it from the
processor's counter of cycles, so that counter is stopped. This helps only in virtual time, where
goroutines land on the same threads in every run.
"""

import struct

from textmcp.bridge.pins.seeded_random import SeededRandom
from textmcp.host.elf import Elf
from textmcp.host.linux.pinning.initial_stack import InitialStack
from textmcp.host.linux.pinning.ptrace import IS_X86, ProcessMemory, assemble, words

RAND, MAP_RAND = "runtime.rand", "internal/runtime/maps.rand"  # Go 1.22 and 1.24 added these.
CYCLES = "runtime.cputicks"
TABLE_HEADER = struct.Struct("I4xQ8xQQ24xQ")
TABLE_MAGICS = (0xFFFFFFF0, 0xFFFFFFF1)  # Go 1.18 and 1.20 brought these.
MODULE_TEXT_AT = 176
COUNTERS = 512

COUNTING, COUNTING_LABELS = assemble("""
    48 8b 04 24                     mov rax, [rsp], which is the caller
    69 c8 b1 79 37 9e               imul ecx, eax, 2**32 / the golden ratio
    c1 e9 17                        shr ecx, 23, which leaves the number of its counter
    48 ba                           mov rdx, ...
counters:
    00 00 00 00 00 00 00 00
    48 b8 2f 64 bd 78 64 1d 76 a0   mov rax, an odd step
    f0 48 0f c1 04 ca               lock xadd [rdx+8*rcx], rax
    48 ba db 28 b4 a0 d1 7e 03 e7   mov rdx, a constant, to mix the count as wyrand does
    48 31 c2                        xor rdx, rax
    48 f7 e2                        mul rdx
    48 31 d0 c3                     xor rax, rdx; ret
""")
LOAD_RESULT, RETURN = bytes.fromhex("48 b8"), bytes.fromhex("c3")
READ_CYCLES, NO_CYCLES = bytes.fromhex("0f 01 f9"), bytes.fromhex("31 c0 99")  # rdtscp; xor, cdq
CYCLES_SIZE = 32  # That instruction lies within this many bytes of the function's start.


def pin_go(program: Elf, stack: InitialStack, memory: ProcessMemory, random: SeededRandom) -> bool:
    """Patch a newly started Go process so that its random numbers are repeatable.

    Return False if that is not possible, as before Go 1.22 or on processors other than x86-64.
    """
    functions = _find_functions(program, (RAND, MAP_RAND)) if IS_X86 else {}
    if RAND not in functions:
        return False
    shift = stack.shift(program)
    counters = stack.reserve(8 * COUNTERS)
    # All begin alike, so that values stay the same when a new build moves the callers.
    memory.write(counters, random.draw("go rand", 8) * COUNTERS)
    memory.write(shift + functions[RAND], COUNTING)
    memory.write(shift + functions[RAND] + COUNTING_LABELS["counters"], words(counters))
    if MAP_RAND in functions:
        memory.write(shift + functions[MAP_RAND], LOAD_RESULT + random.draw("go map", 8) + RETURN)
    return True


def pin_old_go(program: Elf, stack: InitialStack, memory: ProcessMemory) -> bool:
    """Make the threads of a newly started Go process seed their generators alike in every run.

    Return False if that is not possible, as before Go 1.18 or on processors other than x86-64.
    """
    functions = _find_functions(program, (CYCLES,)) if IS_X86 else {}
    if CYCLES not in functions:
        return False
    address = stack.shift(program) + functions[CYCLES]
    code = memory.read(address, CYCLES_SIZE)
    memory.write(address, code.replace(READ_CYCLES, NO_CYCLES, 1))
    return READ_CYCLES in code


def _find_functions(program: Elf, wanted: tuple[str, ...]) -> dict[str, int]:
    """Return the address of each `wanted` function by name, from a Go executable's
    function table.
    """
    data, sections = program.data, program.sections
    if not (table := sections.get(".gopclntab") or sections.get(".data.rel.ro.gopclntab")):
        return {}
    magic, count, text, names, index = TABLE_HEADER.unpack_from(data, table.offset)
    if module := sections.get(".go.module"):  # Since Go 1.26 the address is here.
        (text,) = struct.unpack_from("Q", data, module.offset + MODULE_TEXT_AT)
    if magic not in TABLE_MAGICS or not text:
        return {}
    names, index = table.offset + names, table.offset + index
    places = ((data.find(f"\0{name}\0".encode(), names, index), name) for name in wanted)
    by_offset = {place + 1 - names: name for place, name in places if place >= 0}
    found: dict[str, int] = {}
    for entry, record in struct.iter_unpack("II", data[index : index + 8 * count]):
        if len(found) == len(by_offset):
            break
        if name := by_offset.get(struct.unpack_from("4xI", data, index + record)[0]):
            found[name] = text + entry
    return found
