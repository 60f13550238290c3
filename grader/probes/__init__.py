"""Ways to call and to measure a function whose result cannot simply be compared.

Hand-outs and the student's process both get these modules, so they hold no answers and import only
NumPy and the standard library.
"""
