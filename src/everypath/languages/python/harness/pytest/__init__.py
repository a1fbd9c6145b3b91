"""Tests that need pytest: each run goes through pytest's own set-up, call and tear-down."""
