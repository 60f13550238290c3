"""From a submitted file to the statements that define its answers. Nothing here runs them."""
