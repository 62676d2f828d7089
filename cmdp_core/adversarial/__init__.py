"""Linear MDPs with adversarial rewards, after Neu & Olkhovskaya (2020).

Read ``cmdp_core/listings/linexp3.py`` first, and then ``linexp3.py`` here.
"""
