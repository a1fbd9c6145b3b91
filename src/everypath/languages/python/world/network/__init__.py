"""Pipes, sockets and other descriptors that a thread can wait on.

The kernel keeps the data, and says what is ready. The model decides who may go on, and makes a call
only when it cannot block. No socket is ever bound or connected: `connections.py` carries the bytes.
"""
