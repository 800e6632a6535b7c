"""Learning a campaign's classes from its descriptions of them, and from few labels or none."""
