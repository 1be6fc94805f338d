"""This module makes Bash's $RANDOM repeatable.

Bash seeds $RANDOM from its process id, at its start and in every subshell. Bash exports its
functions for loadable builtins, so its function `seedrand` can be found and replaced.
"""

import struct

from textmcp.host.elf import Elf
from textmcp.host.linux.pinning.initial_stack import InitialStack
from textmcp.host.linux.pinning.ptrace import IS_X86, ProcessMemory, assemble

SEEDING, _ = assemble("""
    50 48 89 e7                 push rax; mov rdi, rsp
    6a 08 5e 31 d2              push 8; pop rsi; xor edx, edx
    b8 3e 01 00 00 0f 05        mov eax, getrandom; syscall
    5f e9                       pop rdi; jmp to sbrand, which takes a seed
""")
DISTANCE = struct.Struct("i")  # A jump's distance counts from the end of the instruction.


def pin_bash(program: Elf, stack: InitialStack, memory: ProcessMemory) -> None:
    """Patch a new Bash process to seed $RANDOM from `getrandom`, which the tracer answers.

    Any other program, and a Bash before 5.1, is left as it is.
    """
    if not (IS_X86 and program.mentions("sbrand")):
        return
    symbols = {symbol.name: symbol for symbol in program.symbols()}
    seedrand, sbrand = symbols.get("seedrand"), symbols.get("sbrand")
    size = len(SEEDING) + DISTANCE.size
    if seedrand and sbrand and seedrand.size >= size:
        jump = DISTANCE.pack(sbrand.address - (seedrand.address + size))
        memory.write(stack.shift(program) + seedrand.address, SEEDING + jump)
