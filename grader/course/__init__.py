"""The course as data: its labs, the reference and the answer key."""
