"""Scores as the models read them: bars of events in five lines, each bar with a plan."""
