#include <kwarden/probe.h>

void probe_step(struct fact_sink *sink, const char *doing)
{
    struct step_fact step = {0};
    TEXT_COPY(step.doing, doing);
    FACT_SEND(sink, FACT_STEP, &step);
}
