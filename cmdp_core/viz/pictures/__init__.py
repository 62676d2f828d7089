"""Pictures of runs, checks and sweeps, and the panels that any scene may borrow."""
