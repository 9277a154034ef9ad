"""The parts of a run that a user gives as code: how they are checked, put together and told apart."""
