"""What follows a run on a person's behalf: the trace and the debugger."""
