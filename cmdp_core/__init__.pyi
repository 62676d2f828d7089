from .runs.learners import Greedy as Greedy
from .runs.learners import Uniform as Uniform
from .runs.run import Run as Run
from .runs.simulate import simulate as simulate
from .viz.topics import scene as scene
