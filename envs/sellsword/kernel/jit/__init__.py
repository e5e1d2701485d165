"""What turns rules into machine code, and keeps it on disk. Only this folder uses Numba's and LLVM's insides."""
