"""Linear MDPs with adversarial rewards, after Neu & Olkhovskaya (2020)."""
