AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DSYSCONFDIR='"$(sysconfdir)"' -DLOCALSTATEDIR='"$(localstatedir)"' \
	-I$(top_srcdir)/include $(DEPS_CFLAGS) $(LOADED_CFLAGS) $(ISAL_CFLAGS)
WARNINGS = -Wall -Wextra -Wshadow -Wformat-security -Wmissing-prototypes -Wstrict-prototypes -Wvla
AM_CFLAGS = -std=gnu11 -pthread $(WARNINGS)
if WERROR
AM_CFLAGS += -Werror
endif

# Symbols that are bound lazily would be looked up again in every worker.
AM_LDFLAGS = -Wl,-z,now

# Each half sees only its own private headers, so an include that points the wrong way does not compile.
CHECKS_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/checks
AGENT_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/agent
LDADD = libagent.a libchecks.a $(DEPS_LIBS) $(ISAL_LIBS)

bin_PROGRAMS = kwarden
kwarden_CPPFLAGS = $(AGENT_CPPFLAGS)
kwarden_SOURCES = agent/cli/main.c

noinst_LIBRARIES = libchecks.a libagent.a

libchecks_a_CPPFLAGS = $(CHECKS_CPPFLAGS)
libchecks_a_SOURCES = \
	checks/base/atomic_file.c \
	checks/base/buffer.c \
	checks/base/clock.c \
	checks/base/crc32c.c \
	checks/base/crc32c.h \
	checks/base/http.c \
	checks/base/io.c \
	checks/base/libcurl.c \
	checks/base/libcurl.h \
	checks/base/library.c \
	checks/base/memory.c \
	checks/base/path.c \
	checks/base/text.c \
	checks/base/text_escape.c \
	checks/base/text_numbers.c \
	checks/cluster/cluster_facts.c \
	checks/cluster/member.c \
	checks/cluster/probe/advertised.c \
	checks/cluster/probe/advertised.h \
	checks/cluster/probe/client.c \
	checks/cluster/probe/client.h \
	checks/cluster/probe/client_listener.c \
	checks/cluster/probe/client_security.c \
	checks/cluster/probe/cluster.c \
	checks/cluster/probe/configs.c \
	checks/cluster/probe/configs.h \
	checks/cluster/probe/dial.c \
	checks/cluster/probe/dial.h \
	checks/cluster/probe/handle.c \
	checks/cluster/probe/handle.h \
	checks/cluster/probe/librdkafka.c \
	checks/cluster/probe/librdkafka.h \
	checks/cluster/probe/links.c \
	checks/cluster/probe/links.h \
	checks/cluster/probe/publish.c \
	checks/cluster/probe/reports.c \
	checks/cluster/probe/reports.h \
	checks/cluster/probe/topics.c \
	checks/cluster/probe/topics.h \
	checks/cluster/rules/factors.c \
	checks/cluster/rules/factors.h \
	checks/cluster/rules/fleet.c \
	checks/cluster/rules/links.c \
	checks/cluster/rules/membership.c \
	checks/cluster/rules/replicas.c \
	checks/cluster/rules/rules.c \
	checks/cluster/rules/stop.c \
	checks/cluster/rules/topics.c \
	checks/cluster/rules/view.c \
	checks/cluster/rules/view.h \
	checks/cluster/rules/worker_topics.c \
	checks/connect/causes.c \
	checks/connect/connect_facts.c \
	checks/connect/healing.c \
	checks/connect/probe/connect.c \
	checks/connect/probe/neighbours.c \
	checks/connect/probe/neighbours.h \
	checks/connect/probe/offsets.c \
	checks/connect/probe/rest.c \
	checks/connect/probe/rest.h \
	checks/connect/probe/restart.c \
	checks/connect/probe/sinks.h \
	checks/connect/probe/webhdfs.c \
	checks/connect/quote.c \
	checks/connect/rules/common.c \
	checks/connect/rules/common.h \
	checks/connect/rules/hdfs.c \
	checks/connect/rules/lags.c \
	checks/connect/rules/patience.c \
	checks/connect/rules/standstills.c \
	checks/connect/rules/tasks.c \
	checks/connect/signatures.c \
	checks/connect/signatures.h \
	checks/format/address.c \
	checks/format/address.h \
	checks/format/batch.c \
	checks/format/batch.h \
	checks/format/checkpoint.c \
	checks/format/checkpoint.h \
	checks/format/endpoint.c \
	checks/format/environment.c \
	checks/format/identity.c \
	checks/format/jaas.c \
	checks/format/jaas.h \
	checks/format/java.c \
	checks/format/java.h \
	checks/format/jdbc_url.c \
	checks/format/jdbc_url.h \
	checks/format/json_bytes.c \
	checks/format/kernel_message.c \
	checks/format/kernel_message.h \
	checks/format/launch.c \
	checks/format/meta.c \
	checks/format/metadata_record.c \
	checks/format/metadata_record.h \
	checks/format/names.c \
	checks/format/names.h \
	checks/format/pin_json.c \
	checks/format/placeholder.c \
	checks/format/placeholder.h \
	checks/format/properties.c \
	checks/format/properties.h \
	checks/format/quorum_state.c \
	checks/format/shell.c \
	checks/format/shell.h \
	checks/format/uuid.c \
	checks/model/finding.c \
	checks/model/kafka_version.c \
	checks/model/pin.c \
	checks/model/report.c \
	checks/model/transition.c \
	checks/node/node_config.c \
	checks/node/probe/batch_file.c \
	checks/node/probe/batch_file.h \
	checks/node/probe/config.c \
	checks/node/probe/config.h \
	checks/node/probe/contents.c \
	checks/node/probe/devices.c \
	checks/node/probe/devices.h \
	checks/node/probe/dir.c \
	checks/node/probe/entries.c \
	checks/node/probe/entries.h \
	checks/node/probe/filesystem.c \
	checks/node/probe/filesystem.h \
	checks/node/probe/fstab.c \
	checks/node/probe/history.c \
	checks/node/probe/host.c \
	checks/node/probe/jar.c \
	checks/node/probe/kernel.c \
	checks/node/probe/lock.c \
	checks/node/probe/lock.h \
	checks/node/probe/metadata_log.c \
	checks/node/probe/mounts.c \
	checks/node/probe/mounts.h \
	checks/node/probe/partition.c \
	checks/node/probe/place.c \
	checks/node/probe/providers.c \
	checks/node/probe/providers.h \
	checks/node/probe/resolve.c \
	checks/node/probe/resolve.h \
	checks/node/probe/scan.h \
	checks/node/probe/segments.c \
	checks/node/probe/step.c \
	checks/node/probe/surface.c \
	checks/node/probe/surface.h \
	checks/node/probe/visit.c \
	checks/node/repair/directory_id.c \
	checks/node/repair/evidence.c \
	checks/node/repair/pin_choice.c \
	checks/node/repair/plan.c \
	checks/node/repair/planner.h \
	checks/node/repair/shared_ids.c \
	checks/node/rules/anomalies.c \
	checks/node/rules/capacity.c \
	checks/node/rules/config_file.c \
	checks/node/rules/config_values.c \
	checks/node/rules/config_values.h \
	checks/node/rules/describe.c \
	checks/node/rules/dir.c \
	checks/node/rules/filesystem.c \
	checks/node/rules/fold.c \
	checks/node/rules/fsck.c \
	checks/node/rules/identity.c \
	checks/node/rules/judge.c \
	checks/node/rules/judge.h \
	checks/node/rules/limits.c \
	checks/node/rules/listeners.c \
	checks/node/rules/meta_file.c \
	checks/node/rules/metadata_log.c \
	checks/node/rules/partitions.c \
	checks/node/rules/pinning.c \
	checks/node/rules/pins.c \
	checks/node/rules/releases.c \
	checks/node/rules/remedies.c \
	checks/node/rules/remedies.h \
	checks/node/rules/rules.c \
	checks/node/rules/runs.c \
	checks/node/rules/state.c \
	checks/node/rules/stop.c \
	checks/node/rules/watch.c \
	checks/node/sections.c \
	checks/node/snapshot.c \
	checks/node/snapshot_queries.c \
	checks/verify/log.c \
	checks/verify/log.h \
	checks/verify/probe/indexes.c \
	checks/verify/probe/indexes.h \
	checks/verify/probe/listing.c \
	checks/verify/probe/listing.h \
	checks/verify/probe/reader.c \
	checks/verify/probe/reader.h \
	checks/verify/probe/verify.c \
	checks/verify/probe/walk.c \
	checks/verify/probe/walk.h \
	checks/verify/rules/damage.c \
	checks/verify/verify_facts.c \
	include/kwarden/atomic_file.h \
	include/kwarden/buffer.h \
	include/kwarden/causes.h \
	include/kwarden/clock.h \
	include/kwarden/cluster.h \
	include/kwarden/cluster_facts.h \
	include/kwarden/connect.h \
	include/kwarden/connect_facts.h \
	include/kwarden/endpoint.h \
	include/kwarden/environment.h \
	include/kwarden/facts.h \
	include/kwarden/finding.h \
	include/kwarden/findings.def \
	include/kwarden/healing.h \
	include/kwarden/http.h \
	include/kwarden/io.h \
	include/kwarden/json_bytes.h \
	include/kwarden/kafka_version.h \
	include/kwarden/launch.h \
	include/kwarden/library.h \
	include/kwarden/memory.h \
	include/kwarden/meta.h \
	include/kwarden/node_config.h \
	include/kwarden/path.h \
	include/kwarden/pin.h \
	include/kwarden/probe.h \
	include/kwarden/quorum_state.h \
	include/kwarden/repair.h \
	include/kwarden/report.h \
	include/kwarden/rules.h \
	include/kwarden/snapshot.h \
	include/kwarden/text.h \
	include/kwarden/transition.h \
	include/kwarden/uuid.h \
	include/kwarden/verify.h

libagent_a_CPPFLAGS = $(AGENT_CPPFLAGS)
libagent_a_SOURCES = \
	agent/act/meta_writer.c \
	agent/act/meta_writer.h \
	agent/act/pin.c \
	agent/act/pin.h \
	agent/act/repair.c \
	agent/act/repair.h \
	agent/act/wire.c \
	agent/act/wire.h \
	agent/cli/accept.c \
	agent/cli/bypass.c \
	agent/cli/check.c \
	agent/cli/cluster.c \
	agent/cli/commands.h \
	agent/cli/connect.c \
	agent/cli/explain.c \
	agent/cli/fleet.c \
	agent/cli/gate.c \
	agent/cli/gate_verdict.c \
	agent/cli/gate_verdict.h \
	agent/cli/inspect.c \
	agent/cli/inspect.h \
	agent/cli/meta_repair.c \
	agent/cli/meta_show.c \
	agent/cli/meta_write.c \
	agent/cli/mute.c \
	agent/cli/note_stop.c \
	agent/cli/objections.c \
	agent/cli/objections.h \
	agent/cli/options.c \
	agent/cli/options.h \
	agent/cli/options_target.c \
	agent/cli/quantity.c \
	agent/cli/quantity.h \
	agent/cli/reach.c \
	agent/cli/reach.h \
	agent/cli/run.c \
	agent/cli/setting_values.c \
	agent/cli/setting_values.h \
	agent/cli/settings.c \
	agent/cli/settings.h \
	agent/cli/settings_file.c \
	agent/cli/setup.c \
	agent/cli/status.c \
	agent/cli/unit_settings.c \
	agent/cli/unit_settings.h \
	agent/cli/verify.c \
	agent/cli/which_unit.c \
	agent/cli/which_unit.h \
	agent/daemon/connectors.c \
	agent/daemon/connectors.h \
	agent/daemon/courier.c \
	agent/daemon/courier.h \
	agent/daemon/daemon.c \
	agent/daemon/daemon.h \
	agent/daemon/delivery.c \
	agent/daemon/delivery.h \
	agent/daemon/healer.c \
	agent/daemon/healer.h \
	agent/daemon/inputs.c \
	agent/daemon/inputs.h \
	agent/daemon/lookout.c \
	agent/daemon/lookout.h \
	agent/daemon/outlets.c \
	agent/daemon/outlets.h \
	agent/daemon/pinner.c \
	agent/daemon/pinner.h \
	agent/daemon/publisher.c \
	agent/daemon/publisher.h \
	agent/daemon/reload.c \
	agent/daemon/reload.h \
	agent/daemon/restarts.c \
	agent/daemon/restarts.h \
	agent/daemon/rounds.c \
	agent/daemon/rounds.h \
	agent/daemon/stamps.c \
	agent/daemon/stamps.h \
	agent/daemon/trend.c \
	agent/daemon/trend.h \
	agent/daemon/triggers.c \
	agent/daemon/triggers.h \
	agent/daemon/verdict.c \
	agent/daemon/verdict.h \
	agent/daemon/watch.c \
	agent/daemon/watch.h \
	agent/daemon/watches.c \
	agent/daemon/watches.h \
	agent/host/bus.c \
	agent/host/bus.h \
	agent/host/instance.c \
	agent/host/instance.h \
	agent/host/machine.c \
	agent/host/machine.h \
	agent/host/safe_open.c \
	agent/host/safe_open.h \
	agent/host/target.h \
	agent/host/unit.c \
	agent/host/unit.h \
	agent/host/unit_command.c \
	agent/host/unit_command.h \
	agent/host/unit_fittings.c \
	agent/host/unit_fittings.h \
	agent/host/unit_search.c \
	agent/host/user.c \
	agent/host/user.h \
	agent/output/audit.c \
	agent/output/audit.h \
	agent/output/cluster.c \
	agent/output/cluster.h \
	agent/output/connect.c \
	agent/output/connect.h \
	agent/output/controller.c \
	agent/output/controller.h \
	agent/output/fleet.c \
	agent/output/fleet.h \
	agent/output/journal.c \
	agent/output/journal.h \
	agent/output/json.c \
	agent/output/json.h \
	agent/output/json_reader.c \
	agent/output/json_reader.h \
	agent/output/log.c \
	agent/output/log.h \
	agent/output/notify.c \
	agent/output/notify.h \
	agent/output/patience.c \
	agent/output/patience.h \
	agent/output/plan.c \
	agent/output/plan.h \
	agent/output/progress.c \
	agent/output/progress.h \
	agent/output/prometheus.c \
	agent/output/prometheus.h \
	agent/output/summary.c \
	agent/output/summary.h \
	agent/output/terminal.c \
	agent/output/terminal.h \
	agent/output/text.c \
	agent/output/text.h \
	agent/output/unit_files.c \
	agent/output/unit_files.h \
	agent/state/bypass.c \
	agent/state/bypass.h \
	agent/state/claim.c \
	agent/state/claim.h \
	agent/state/last_stop.c \
	agent/state/last_stop.h \
	agent/state/latest.c \
	agent/state/latest.h \
	agent/state/ledger.c \
	agent/state/ledger.h \
	agent/state/mutes.c \
	agent/state/mutes.h \
	agent/state/peers.c \
	agent/state/peers.h \
	agent/state/pins.c \
	agent/state/pins.h \
	agent/state/state_dir.c \
	agent/state/state_dir.h \
	agent/survey/channel.c \
	agent/survey/channel.h \
	agent/survey/cluster_tasks.c \
	agent/survey/cluster_tasks.h \
	agent/survey/connect_tasks.c \
	agent/survey/connect_tasks.h \
	agent/survey/errand.c \
	agent/survey/errand.h \
	agent/survey/process.c \
	agent/survey/process.h \
	agent/survey/survey.c \
	agent/survey/survey.h \
	agent/survey/tasks.c \
	agent/survey/tasks.h \
	agent/survey/verification.c \
	agent/survey/verification.h \
	agent/survey/worker.c \
	agent/survey/worker.h

dist_man_MANS = docs/kwarden.8 docs/kwarden.conf.5
EXTRA_DIST = LICENSE README.md dev scripts docs packaging .ci .clang-format .clang-tidy .flake8 \
	tests/bench tests/cluster tests/connect tests/hdfs tests/oracle tests/sample tests/support tests/system \
	tests/systemd

include packaging/Makefile.am
include tests/Makefile.am

# For clang-tidy, which sees both halves and the tests with one set of flags.
print-lint-flags:
	@printf '%s\n' "-std=gnu11 -D_GNU_SOURCE -DSYSCONFDIR='\"/etc\"' -DLOCALSTATEDIR='\"/var\"'" \
		"$(DEPS_CFLAGS) $(LOADED_CFLAGS) $(ISAL_CFLAGS) $(CMOCKA_CFLAGS)" \
		"-I$(abs_builddir) -I$(abs_srcdir)/include -I$(abs_srcdir)/checks -I$(abs_srcdir)/agent" | tr '\n' ' '

dist-hook:
	find "$(distdir)" -name __pycache__ -prune -exec rm -rf {} +
	rm -f "$(distdir)/$(systemdsystemunit_DATA)"

.PHONY: print-lint-flags
