"""Who falls for bots: the classes of the socialbot-targets paper, and a model that learns from them."""
