"""The findings that rightly name each scenario's fault. Model-labelled from what the scenario does, not from a log."""

import fnmatch

CONFIG = {"config.invalid"}
META_DAMAGED = {"meta.empty", "meta.malformed"}
PATH_IS_WRONG = {"dir.missing", "dir.unusable", "meta.missing"}
FULL = {"space.full", "recovery.no_room"}
STORE = {"tls.store_unusable"}
LOGIN = {"sasl.login_unusable"}
OPTION = {"jvm.option_refused"}

# Shell patterns for scenarios, with blanks between them. The first that fits holds.
FAULTS = [
    ("*-and-foreign-dir", {"dir.foreign"}),
    ("*-and-duplicate-partition", {"partition.duplicate"}),
    ("log-dirs-repeated* log-dir-twice-*", CONFIG | {"dir.duplicate"}),
    ("log-dirs-unset", CONFIG | PATH_IS_WRONG | {"config.temporary_dir"}),
    ("log-dirs-blank-after-backslash", CONFIG | PATH_IS_WRONG | {"config.broken_continuation"}),
    ("log-dirs-comment-after-value", PATH_IS_WRONG | {"config.inline_comment"}),
    ("log-dirs-reordered metadata-log-in-data-dir", {"metadata.misplaced"}),
    ("metadata-log-dir-final-slash", CONFIG | {"dir.duplicate"}),
    ("log-dirs-*", CONFIG),
    ("config-bom-before-id", CONFIG | {"config.byte_order_mark"}),
    ("config-bad-unicode-escape", {"config.syntax"}),
    ("id-comment-after-value", CONFIG | {"config.inline_comment"}),
    ("id-differs-from-stored override-breaks-id disk-from-another-node", {"meta.node_id_mismatch"}),
    ("provider-undeclared", CONFIG | PATH_IS_WRONG | {"config.unresolved"}),
    ("provider-env-variable-unset", CONFIG | {"config.unresolved"}),
    ("provider-file-missing", {"config.provider_failed"}),
    ("static-quorum-with-bootstrap-servers*", CONFIG | {"metadata.voters_unset"}),
    ("node-id-and-* broker-id-above-* roles-* voters-* controller-listener-* broker-listener-* listeners-* "
     "advertised-* zookeeper-connect-unset cordoned-* value-* values-* listener-without-protocol inter-broker-* "
     "controller-advertises-* voter-at-* voter-and-listener-* remote-storage-manager-unset", CONFIG),

    ("meta-missing* meta-only-tmp", {"meta.missing"}),
    ("meta-unreadable*", {"meta.unreadable", "access.denied"}),
    ("meta-cluster-id-trailing-blank", META_DAMAGED | {"meta.cluster_id_mismatch"}),
    ("meta-extra-key", {"meta.keys_differ"}),
    ("meta-copied-from-sibling directory-id-of-another-broker", {"meta.directory_id_duplicate"}),
    ("meta-of-the-other-mode meta-versions-mixed", {"meta.wrong_version"}),
    ("meta-version-*", META_DAMAGED | {"meta.wrong_version"}),
    ("meta-*", META_DAMAGED),
    ("disk-from-another-cluster", {"meta.cluster_id_mismatch"}),
    ("all-disks-from-another-cluster*", {"member.other_cluster", "meta.cluster_id_mismatch"}),
    ("directory-id-reserved directory-id-too-short", {"meta.directory_id_invalid"}),
    ("voter-directory-id-*", {"pin.voter_changed"}),
    ("log-dir-missing", {"dir.missing"}),
    ("unmounted-*", PATH_IS_WRONG | {"mount.missing"}),
    ("pinned-dir-*", PATH_IS_WRONG | {"pin.dropped", "config.byte_order_mark"}),
    ("disk-read-only*", {"fs.read_only"}),
    ("disk-full* killed-with-*", FULL),
    ("lock-held*", {"lock.held"}),
    ("directory-id-absent-and-unwritable log-dir-mode-555* lock-unwritable* recovery-point-checkpoint-unreadable* "
     "quorum-state-unreadable metadata-log-unreadable-segment", {"access.denied"}),

    ("dir-named-like-a-partition", {"dir.foreign", "partition.stray", "partition.topic_id_missing"}),
    ("dir-*", {"dir.foreign"}),
    ("log-dir-one-level-too-high", {"dir.foreign", "meta.missing"}),
    ("partition-in-two-dirs* partition-twice-*", {"partition.duplicate"}),
    ("stray-dir-intact", {"partition.stray", "partition.duplicate"}),
    ("*partition-metadata-missing", {"partition.topic_id_missing"}),
    ("*partition-metadata-* metadata-log-other-topic-id", {"partition.topic_id_damaged"}),
    ("*-notes-log non-numeric-* metadata-log-old-checkpoint", {"partition.bad_file_name"}),
    ("*leader-epochs-*", {"partition.epochs_damaged"}),
    ("tail-zeroed", {"segment.tail_corrupt"}),
    ("txnindex-*", {"segment.txn_index_damaged"}),
    ("segment-over-2-gib", {"segment.too_large"}),
    ("bootstrap-checkpoint-*", {"metadata.bootstrap_damaged"}),
    ("quorum-state-other-voters*", {"metadata.voters_changed"}),
    ("quorum-state-*", {"metadata.quorum_state_damaged"}),
    ("metadata-log-trimmed-without-snapshot", {"metadata.snapshot_missing"}),
    ("metadata-snapshot-*", {"metadata.snapshot_damaged"}),
    ("storage-* metadata-version-*", {"metadata.version_unsupported"}),
    ("open-files-*", {"limit.open_files"}),
    ("*-port-taken", {"port.in_use"}),
    ("listener-on-foreign-address", {"port.no_address"}),

    ("keystore-* truststore-* tls-pem-without-key", STORE),
    ("certificate-expired-*", {"tls.expired"}),
    ("certificate-untrusted-*", {"tls.handshake_failed"}),
    ("cipher-suite-*", CONFIG | {"tls.handshake_failed"}),
    ("principal-rules-malformed super-user-without-type*", CONFIG),
    ("sasl-inter-broker-mechanism-not-enabled zookeeper-acls-without-login", CONFIG | LOGIN),
    ("sasl-on-controller-*", LOGIN | {"join.login_refused"}),
    ("sasl-* jaas-* kerberos-*", LOGIN),
    ("authorizer-acl", CONFIG | {"plugin.missing", "plugin.unfit"}),
    ("reporters-trailing-comma replica-selector-empty", CONFIG | {"plugin.missing"}),
    ("*-of-wrong-kind", {"plugin.unfit"}),
    ("authorizer-missing *reporter-missing principal-builder-missing topic-policy-missing* replica-selector-missing "
     "remote-storage-manager-missing", {"plugin.missing"}),

    ("java-home-wrong java-not-on-path", {"jvm.missing"}),
    ("java-8", {"jvm.too_old"}),
    ("heap-initial-above-maximum", OPTION | {"jvm.heap_refused"}),
    ("heap-initial-above-memory", {"jvm.heap_refused"}),
    ("heap-below-cleaner-buffer", {"jvm.heap_refused", "jvm.out_of_memory"}),
    ("agent-* exporter-config-missing", {"jvm.agent_unusable"}),
    ("gc-log-*-unwritable", {"jvm.log_unwritable"}),
    ("jvm-* gc-log-size-malformed jmx-*", OPTION),
    ("old-jar-* jar-missing-*", {"jvm.jars_broken"}),
]


def right_causes(scenario: str) -> set[str]:
    """Return the ids of which `kwarden why` must give one when Kafka has died in that scenario."""
    return next(ids for patterns, ids in FAULTS
                if any(fnmatch.fnmatchcase(scenario, pattern) for pattern in patterns.split()))
