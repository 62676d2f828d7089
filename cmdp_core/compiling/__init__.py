"""All that knows of numba's insides. Nothing here is needed to understand an algorithm."""
