"""Getting labels for a campaign's accounts."""
