"""Python in WebAssembly: the runtime that the site serves and that the portable sandbox runs."""
