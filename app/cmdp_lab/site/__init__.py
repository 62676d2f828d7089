"""The course as a static site, which works from disk with no Python and no network."""

from cmdp_lab.site.pages import export

__all__ = ["export"]
