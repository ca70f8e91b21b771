# The unit tests and the fuzzers. Included by the top-level Makefile.am.
