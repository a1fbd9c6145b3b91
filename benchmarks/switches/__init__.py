"""The parts of gil_oracle.py."""
