"""What touches the disk, the environment or a process, for every layer above."""
