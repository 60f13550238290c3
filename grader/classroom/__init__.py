"""Grading a whole class: finding the files, sharing out the work, and writing the reports."""
