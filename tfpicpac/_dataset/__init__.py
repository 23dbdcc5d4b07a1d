"""`tp.dataset`: steps -> map(sampler op, batch op) -> prefetch.

Nothing is imported here, so that `catalog` and `splits` can be used without loading TensorFlow.
"""
