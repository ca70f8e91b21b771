"""What all the suites share: the guards that keep a run from harming its host."""
