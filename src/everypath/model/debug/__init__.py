"""The temporal debugger's data and protocols."""
