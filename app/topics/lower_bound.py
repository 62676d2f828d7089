from cmdp_core.viz.web.page import show

show("lower-bound")
