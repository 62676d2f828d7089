"""Settings, pictures and cost estimates that several pages use."""
