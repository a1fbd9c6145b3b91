"""The search over schedules and inputs, written once above the executor seam."""
