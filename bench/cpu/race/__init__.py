"""The referee: it makes the cases, checks and times each contender, and gives the verdicts."""
