"""Trains Big Two policies by self-play."""

from bigtwo_train.config import Config
from bigtwo_train.running import resume, train
from bigtwo_train.runs.run import Run

__all__ = ["Config", "Run", "resume", "train"]
