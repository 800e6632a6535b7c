"""Following a campaign as it happens."""

from userkind.campaign.live.tally import Running
from userkind.campaign.live.watching import watch

__all__ = ["Running", "watch"]
