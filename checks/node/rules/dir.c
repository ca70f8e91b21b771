/* A log dir as a whole: whether it is there, is there once, and is on the volume that it should be on. */
#include "node/rules/config_lines.h"

#include <kwarden/io.h>

#include <errno.h>
#include <sys/stat.h>

/* A broker closes its dirs one after the other. */
#define LONGEST_STOP_MS ((int64_t)10 * 60 * 1000)

static enum outcome alias_effect(const struct dir_view *first, const struct dir_view *alias)
{
    const struct dir_facts *facts = first->facts;
    bool same_id = facts->meta.meta.has_directory_id && kafka_has(first->judge, KAFKA_HAS_DIRECTORY_IDS);
    bool misplaced = first->judge->node->kraft && facts->dir.has_metadata_log;
    bool usable = reading_is_known(facts->dir.reading) || facts->dir.creatable;
    return usable && ((first->loaded && alias->loaded) || same_id || misplaced) ? OUTCOME_FAILS : OUTCOME_STARTS;
}

/* Two paths that meet through a link or a mount may have been meant for two disks. */
static void correct_alias(const struct dir_view *first, const struct dir_view *alias, struct finding *finding)
{
    struct judge *judge = first->judge;
    bool is_same_path = text_equal(first->dir->path, alias->dir->path);
    if (!alias->dir->is_listed && (is_same_path || first->facts->dir.has_metadata_log))
        correct_setting(judge, finding, SETTING_METADATA_LOG_DIR, first->dir->text);
    else if (alias->dir->is_listed && is_same_path)
        correct_by_replacing_dir(judge, finding, (alias->dir->is_metadata ? first : alias)->dir->text, NULL);
}

void rule_aliases(struct judge *judge)
{
    FOR_EACH_DIR (view, judge) {
        bool tolerated = !view->loaded || kafka_has(judge, KAFKA_LISTS_ARE_VALIDATED);
        if (view->dir->is_repeated) {
            struct finding *finding =
                report_add(judge->report, FINDING_DIR_DUPLICATE, tolerated ? OUTCOME_STARTS : OUTCOME_FAILS,
                           view->dir->path, "It is listed twice in %s.", setting_place(judge, view->dir->source));
            finding->kafka_says = "Duplicate log directory found";
            correct_dir_list(judge, finding);
        }

        for (const struct dir_view *first = judge->dirs; first < view && !view->is_alias; first++) {
            view->is_alias = snapshot_is_same_dir(judge->snapshot, first->index, view->index);
            if (!view->is_alias)
                continue;

            struct finding *finding = report_add(
                judge->report, FINDING_DIR_DUPLICATE, alias_effect(first, view), view->dir->path,
                "\"%s\" in %s and \"%s\" in %s are the same directory, but Kafka treats them as two.", first->dir->text,
                setting_name(first->dir->source), view->dir->text, setting_name(view->dir->source));
            correct_alias(first, view, finding);
        }
    }
}

static bool only_root_can_make(const struct dir_fact *dir)
{
    return dir->uid == 0 && !(dir->mode & (S_IWGRP | S_IWOTH));
}

/* Root can make any dir. That says something of the broker only if a dir that exists shows it to be root's. */
static bool is_root_standing_in(const struct dir_view *view)
{
    const struct user_facts *user = &view->judge->snapshot->user;
    if (user->viewpoint != VIEW_CALLER || user->user.uid != 0 || !only_root_can_make(&view->facts->dir))
        return false;

    FOR_EACH_DIR (other, view->judge)
        if (reading_is_known(other->facts->dir.reading))
            return false;
    return true;
}

static void rule_missing(struct dir_view *view)
{
    const struct judge *judge = view->judge;
    const struct dir_fact *dir = &view->facts->dir;
    const char *text = view->dir->text;

    /* A start script may change directory, but nowhere is there a dir with a ${reference} in its name. */
    bool path_is_doubtful = !text_is_ascii(text) || (text[0] != '/' && !strstr(text, "${"));
    if (!judge->mode_is_valid)
        return;

    if (path_is_doubtful) {
        found_in(view, FINDING_DIR_MISSING, OUTCOME_UNKNOWN, view->dir->path,
                 "It does not exist, but the broker may resolve \"%s\" to another path.", view->dir->text);
    } else if (judge->node->kraft) {
        found_in(view, FINDING_DIR_MISSING, OUTCOME_FAILS, view->dir->path, "It does not exist.")->kafka_says =
            "No `meta.properties` found";
    } else if (dir->creatable && !is_root_standing_in(view)) {
        found_in(view, FINDING_DIR_MISSING, OUTCOME_STARTS, view->dir->path,
                 "It does not exist. Kafka will create it, empty, on the filesystem mounted at %s.", mount_of(view));
    } else if (!dir->creatable && (judge->as_broker || only_root_can_make(dir))) {
        enum outcome effect = leave_out(view);
        found_in(view, FINDING_DIR_MISSING, effect, view->dir->path,
                 "It does not exist, and user %s cannot create it in %s.", judge->snapshot->user.user.name,
                 dir->closed_dir);
    } else {
        view->denied_to_caller = true;
    }
}

static void rule_closed(struct dir_view *view)
{
    const struct judge *judge = view->judge;
    const struct dir_fact *dir = &view->facts->dir;
    bool is_above = !text_equal(dir->closed_dir, view->facts->place.real_path);
    const char *what = words(judge, "%s it (owner uid %u, mode %04o)", is_above ? "pass through" : "open", dir->uid,
                             dir->mode & 07777);

    struct finding *finding = found_denied(view, leave_out(view), is_above ? dir->closed_dir : view->dir->path, what);
    if (finding && is_above) {
        finding->remedy = words(judge,
                                "Give the broker's user execute (search) permission on it, with chmod or setfacl, so "
                                "that the broker can reach %s.",
                                view->dir->path);
    }
}

void rule_dir(struct dir_view *view)
{
    int error = view->facts->dir.reading.error;
    if (error == 0)
        return;

    if (error == ENOENT) {
        rule_missing(view);
    } else if (error_is_denial(error)) {
        rule_closed(view);
    } else if (error == EIO && text_equal(view->facts->place.fs_type, "xfs")) {
        found_xfs_shutdown(view, leave_out(view));
    } else if (error_blames_storage(error)) {
        enum outcome effect = leave_out(view);
        found_in(view, FINDING_DIR_UNUSABLE, effect, view->dir->path, "It cannot be opened: %s.", error_text(error));
    } else {
        found_trouble(view, view->dir->path, error);
    }
}

/* What lies beneath a missing mount is beside the point, unless the operator lets Kafka start on it. */
static void set_aside(struct dir_view *view, size_t first)
{
    struct report *report = view->judge->report;
    if (view->judge->input->policies[FINDING_MOUNT_MISSING] == POLICY_ALLOW)
        return;

    while (report->findings.count > first)
        report_remove(report, report->findings.count - 1);
    view->meta = NULL;
    view->not_opened = true;
}

/*
 * A copy that was left beneath a new volume is older than the volume's line, and one from a start without the volume is
 * older than the other dirs. Data that the broker ran on last, with the line as it is, is neither.
 */
static bool has_run_beneath(const struct dir_view *view)
{
    const struct dir_facts *facts = view->facts;
    if (facts->lock.held && !facts->lock.holder_is_not_kafka)
        return true;

    FOR_EACH_DIR (other, view->judge)
        if (dir_facts_last_run_ms(other->facts) > dir_facts_last_run_ms(facts) + LONGEST_STOP_MS)
            return false;
    return dir_facts_last_run_ms(facts) > facts->place.fstab_written_ms;
}

/* Whether the data has been in use where it lies, so that it is the line in fstab that is wrong. */
static bool is_in_use_beneath(const struct dir_view *view, const struct pin *pin)
{
    const struct place_fact *place = &view->facts->place;
    if (!place->missing_mount[0] || !view->meta || !holds_data(view))
        return false;
    if (!pin)
        return place->missing_mount_is_manual || has_run_beneath(view);
    return keeps_identity(view, pin) && text_equal(pin->mount, place->mount) &&
           dir_facts_on_pinned_filesystem(view->facts, pin);
}

static enum outcome unmounted_effect(const struct dir_view *view)
{
    if (view->worst == OUTCOME_FAILS || view->worst == OUTCOME_DEGRADED)
        return view->worst;
    if (!view->loaded && !view->dir->is_metadata)
        return OUTCOME_STARTS;
    return view->facts->dir.creatable || reading_is_known(view->facts->write.reading) ? OUTCOME_UNSAFE
                                                                                      : OUTCOME_UNKNOWN;
}

static void rule_mounts_unread(struct dir_view *view)
{
    struct judge *judge = view->judge;
    const struct place_fact *place = &view->facts->place;
    int error = place->reading.error ? place->reading.error : place->fstab.error;
    const char *subject = place->reading.error ? MOUNT_TABLE : place->fstab_path;
    if (error == ENAMETOOLONG || report_find(judge->report, FINDING_MOUNT_UNCHECKED, subject))
        return;

    if (!error && place->fstab_bad_line)
        report_add(judge->report, FINDING_MOUNT_UNCHECKED, OUTCOME_NONE, subject,
                   "Line %d cannot be parsed, so its volume is not mounted at boot. kwarden can detect that only if "
                   "the log dir has a pin.",
                   place->fstab_bad_line)
            ->remedy = "Correct the line. findmnt --verify checks the file.";
    if (error == ELIBACC)
        report_add(judge->report, FINDING_MOUNT_UNCHECKED, OUTCOME_NONE, subject,
                   "It cannot be read, because libmount.so.1 cannot be loaded. An unmounted volume is not detected.")
            ->remedy =
            "Install util-linux's libmount. If that was upgraded under a running daemon, restart the daemon.";
    else if (error)
        report_add(judge->report, FINDING_MOUNT_UNCHECKED, OUTCOME_NONE, subject,
                   "It cannot be read: %s. An unmounted volume is %s.",
                   read_error_text(judge->pool, error, FSTAB_MAX_BYTES),
                   place->reading.error ? "not detected" : "detected only if its log dir has a pin");
}

void rule_mounted(struct dir_view *view, size_t first)
{
    struct judge *judge = view->judge;
    const struct place_fact *place = &view->facts->place;
    const struct pin *pin = snapshot_pin_of(judge->snapshot, view->index);
    const char *mount = snapshot_missing_mount(judge->snapshot, view->index);
    if (!mount || judge->input->policies[FINDING_MOUNT_MISSING] == POLICY_OFF)
        return;

    enum outcome effect = OUTCOME_STARTS;
    const char *danger = " If the data there is an old copy, Kafka would start on that.";
    view->is_unmounted = !is_in_use_beneath(view, pin);
    if (view->is_unmounted) {
        effect = unmounted_effect(view);
        danger = effect != OUTCOME_UNSAFE ? ""
                 : holds_data(view)       ? danger
                                    : " Kafka would start there without the volume's data, and would fill that disk.";
        set_aside(view, first);
    }

    const char *witness = !place->missing_mount[0]
                              ? words(judge, "It had its own %s volume at the last start", pin->fs_type)
                          : place->missing_mount_is_manual ? "fstab lists it with noauto"
                                                           : "fstab lists it";
    struct finding *finding =
        found_in(view, FINDING_MOUNT_MISSING, effect, mount, "%s, but nothing is mounted there, so %s is on %s.%s",
                 witness, view->dir->path, place->mount, danger);
    if (place->missing_mount[0])
        finding->remedy =
            holds_data(view)
                ? "If the data is meant to be where it is now, remove the line from fstab. If not, mount the volume."
                : "Mount the volume. If it is gone for good, remove its line from fstab.";

    /* Only a pin shows that data which lies there is not the real data, which the volume would hide. */
    if (place->missing_mount[0] && effect != OUTCOME_STARTS && (pin || !holds_data(view)))
        finding->command = words(judge, "mount %s", shell(judge, mount));
    if (!place->missing_mount[0])
        finding->remedy =
            words(judge, "Mount the volume. If it is gone for good: %s", command_accepting(judge, pin, true));
}

void rule_mount_tables(struct judge *judge)
{
    FOR_EACH_DIR (view, judge)
        rule_mounts_unread(view);
}
