"""Code that lessons hand to students: drawing, data, model files. It holds no answers."""
