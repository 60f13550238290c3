"""Running a student's functions. This side only computes; it never sees an expected value."""
