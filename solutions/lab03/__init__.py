"""Lab 03: the encoder-decoder Transformer."""
