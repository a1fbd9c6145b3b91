"""The data and protocols of fault localisation."""
