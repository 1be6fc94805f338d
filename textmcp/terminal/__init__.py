"""The emulator, its frames, and the encoding of input. No I/O."""
