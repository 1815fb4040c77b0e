"""One trial of each workload in NumPy, which returns the measured quantity at every point.

`scripts` is the code that the repositories of papers hold. `tuned` is what an expert would write.
"""
