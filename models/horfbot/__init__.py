"""HORFBot: a forest of graph networks (Fan, Wang, Han and Lin, "Unmasking Social Robots' Camouflage")."""
