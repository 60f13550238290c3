"""The reference: a small NumPy Transformer library, and the labs that teach it."""
