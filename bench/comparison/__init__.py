"""The parts of compare.py: running programs, the runs to make, the targets, and the table."""
