"""Two samples in which tags can be lost. The retention rate comes from double tags, from elsewhere, or from both."""
