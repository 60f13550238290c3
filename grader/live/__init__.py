"""What a student calls inside a running notebook."""
