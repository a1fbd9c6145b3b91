"""The shared vocabulary: plain data, and the protocols that a language implements.

PYTEST_DONT_REWRITE
"""
