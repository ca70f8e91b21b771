#include "fuzz.h"

#include <kwarden/launch.h>

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    cleanup(launch_done) struct launch launch = {.working_dir = "/"};
    cleanup(words_done) struct words words = {0};
    (void)input;
    (void)pool;

    environment_parse_file(&launch.environment, text);
    ARRAY_PUSH(words.all, "sh");
    ARRAY_PUSH(words.all, "-c");
    environment_expand(&launch.environment, text, &words);
    launch_follow(&launch, &words);
    REQUIRE(!launch.properties ||
            (launch.starts == 1 && launch.properties[0] == '/' && word_is_known(launch.properties)));
}
