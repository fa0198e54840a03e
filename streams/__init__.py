"""Events, formats, the agents that move them, checkpoints and the simulator."""
