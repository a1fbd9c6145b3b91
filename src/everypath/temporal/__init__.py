"""Temporal formulas on finite sequences, the search for steps that satisfy one, and their stack."""
