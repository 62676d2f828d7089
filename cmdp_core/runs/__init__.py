"""Running a learner on an environment: what both papers share."""
