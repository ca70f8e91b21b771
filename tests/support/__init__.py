"""What all the suites share: the guards that keep a run from harming its host."""


class Refused(Exception):
    """A guard was aimed at something that the test did not make."""
