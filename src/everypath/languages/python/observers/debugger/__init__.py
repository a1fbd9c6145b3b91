"""The temporal debugger on Python tests: pausing at lines, and reading variables."""
