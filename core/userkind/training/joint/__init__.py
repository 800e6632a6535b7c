"""Trains a joint head together with the extractors' own networks, in torch."""

from userkind.training.joint.fitting import fit_jointly

__all__ = ["fit_jointly"]
