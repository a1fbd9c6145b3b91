"""What instrumented code calls. With no run on, each hook does just what the plain code would."""
