"""The C kernel's sources, and the script that builds them. `kernel.h` states its contract."""
