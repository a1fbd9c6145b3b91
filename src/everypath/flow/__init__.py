"""Paths on flow graphs: conditions, neighbours, proofs and tests, for any language."""
