"""Trains Big Two policies by self-play."""

from bigtwo_train.config import Config
from bigtwo_train.run import Run
from bigtwo_train.training import resume, train

__all__ = ["Config", "Run", "resume", "train"]
