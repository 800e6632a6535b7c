"""Who takes part in a campaign, and who gets the attention."""

from userkind.campaign.reporting import Report, report

__all__ = ["Report", "report"]
