"""Applies facts about shell arguments: they filter the statistical suggestions and add to them."""
