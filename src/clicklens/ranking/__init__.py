"""Ordering the ads of one search: the candidates, the order, the reasons and the variant."""
