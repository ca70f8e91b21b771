# What `make install` adds to the program and its man pages. Included by the top-level Makefile.am.

catalogdir = $(prefix)/lib/systemd/catalog
completiondir = $(datadir)/bash-completion/completions
settings_file = $(DESTDIR)$(sysconfdir)/kwarden/kwarden.conf

systemdsystemunit_DATA = packaging/systemd/kwarden@.service packaging/systemd/kwarden-connect.service
catalog_DATA = packaging/systemd/kwarden.catalog
completion_DATA = packaging/bash/kwarden
pkgdata_DATA = docs/report.schema.json packaging/prometheus/kwarden.rules.yml packaging/grafana/kwarden.dashboard.json
MOSTLYCLEANFILES = $(systemdsystemunit_DATA) helper-jar.inc

fill_in_unit = $(AM_V_GEN)$(MKDIR_P) packaging/systemd && sed 's|@bindir[@]|$(bindir)|' '$(srcdir)/$@.in' >'$@'

packaging/systemd/kwarden@.service: packaging/systemd/kwarden@.service.in Makefile
	$(fill_in_unit)

packaging/systemd/kwarden-connect.service: packaging/systemd/kwarden-connect.service.in Makefile
	$(fill_in_unit)

# The operator's settings are neither replaced nor removed.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(sysconfdir)/kwarden'
	test -e '$(settings_file)' || test -L '$(settings_file)' || \
		$(INSTALL_DATA) '$(srcdir)/packaging/kwarden.conf' '$(settings_file)'

uninstall-local:
	if cmp -s '$(srcdir)/packaging/kwarden.conf' '$(settings_file)'; then rm -f '$(settings_file)'; fi
