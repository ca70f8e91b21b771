#include "act/meta_writer.h"
#include "act/executor.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/random.h>

/* Like Kafka's own, it is not reserved, and does not start with a dash, which tools would take for an option. */
bool meta_write_complete(struct meta_write *write)
{
    struct uuid *id = &write->identity.directory_id;
    while (write->needs_new_directory_id && !write->identity.has_directory_id) {
        if (getrandom(id->bytes, sizeof(id->bytes), 0) != sizeof(id->bytes)) {
            write->failure = "The kernel gave no random bytes for a directory id.";
            return false;
        }
        write->identity.has_directory_id = !uuid_is_reserved(id) && uuid_to_text(id).text[0] != '-';
    }
    return true;
}

bool meta_writes_apply(struct meta_writes *writes)
{
    cleanup(execution_done) struct execution execution = {
        writes->command, writes->user, .may_create_locks = writes->may_create_lock, .deadline_ms = writes->deadline_ms};
    for (size_t i = 0; i < writes->all.count; i++) {
        struct meta_write *write = &writes->all.items[i];
        if (!meta_write_complete(write))
            return false;
        ARRAY_PUSH(execution.dirs.all, write->dir);
        ARRAY_PUSH(execution.actions, (struct action){ACTION_RESTORE_META, i, META_FILE, .meta = write});
    }
    execution_run(&execution);
    execution_audit(&execution);

    bool all_done = true;
    for (size_t i = 0; i < writes->all.count; i++) {
        struct meta_write *write = &writes->all.items[i];
        const struct action_result *result = execution_result(&execution, i);
        write->done = result && !result->failure[0];
        if (result)
            write->failure = execution_failure(&writes->pool, &execution, i);
        else if (all_done && job_has_failed(&execution.facts.job))
            write->failure = "The write did not finish. The file is either as it was or wholly new: run this again.";
        write->backup = result && result->kept[0] ? pool_printf(&writes->pool, "%s", result->kept) : NULL;
        all_done &= write->done;
    }
    return all_done;
}

void meta_writes_done(struct meta_writes *writes)
{
    free(writes->all.items);
    pool_done(&writes->pool);
}

bool repair_apply(const struct snapshot *snapshot, const struct repair_plan *plan, struct meta_writes *writes)
{
    assert(plan->refusals.count == 0 && plan->steps.count > 0);
    writes->user = &snapshot->user;
    writes->may_create_lock = true;
    for (size_t i = 0; i < plan->steps.count; i++) {
        const struct repair_step *step = &plan->steps.items[i];
        ARRAY_PUSH(writes->all,
                   (struct meta_write){pool_printf(&writes->pool, "%s", snapshot->node.dirs[step->dir].path),
                                       step->identity, step->needs_new_directory_id,
                                       .seen = &snapshot->dirs[step->dir].meta});
    }
    return meta_writes_apply(writes);
}
