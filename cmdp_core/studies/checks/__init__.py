"""What a check is made of: a setup, evidence, and the verdict that follows from it."""
