"""Each form of assignment has a runner. They never import each other."""
