"""Tools for whoever writes the course."""
