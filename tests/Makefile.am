# Included by the top-level Makefile.am.
EXTRA_DIST += tests/oracle
