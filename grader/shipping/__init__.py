"""Getting the course to people: a student's folder, a hand-out, and a bundle for Gradescope."""
