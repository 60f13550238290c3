"""The known mistakes of lab 01, one module for each part of the lesson."""
