"""A simulated social network: people, bot crews and harmless look-alikes, as native events."""

from streams.simulator.scenario import Scenario
from streams.simulator.simulation import Simulation

__all__ = ["Scenario", "Simulation"]
