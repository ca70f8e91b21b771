#include "harness.h"

#include <kwarden/finding.h>

#include <regex.h>

TEST(test_each_finding_id_is_unique)
{
    for (enum finding_id id = 0; id < FINDING_COUNT; id++) {
        enum finding_id found = FINDING_COUNT;
        assert_true(catalogue_find(catalogue_entry(id)->id, &found));
        assert_int_equal(found, id);
    }
}

TEST(test_each_finding_id_is_an_area_and_a_problem)
{
    cleanup(regfree) regex_t form;
    assert_int_equal(regcomp(&form, "^[a-z]+\\.[a-z][a-z0-9]*(_[a-z0-9]+)*$", REG_EXTENDED | REG_NOSUB), 0);
    for (enum finding_id id = 0; id < FINDING_COUNT; id++)
        if (regexec(&form, catalogue_entry(id)->id, 0, NULL, 0) != 0)
            FAIL("%s is not of the form area.problem.", catalogue_entry(id)->id);
}

TEST(test_each_finding_has_a_summary_a_meaning_and_an_action)
{
    for (enum finding_id id = 0; id < FINDING_COUNT; id++) {
        const struct catalogue_entry *entry = catalogue_entry(id);
        if (!*entry->summary || !*entry->meaning || !*entry->action)
            FAIL("%s is not fully described.", entry->id);
    }
}

TEST(test_a_misspelt_finding_id_leads_to_the_nearest)
{
    enum finding_id id;
    assert_false(catalogue_find("meta.emtpy", &id));
    assert_string_equal(catalogue_nearest("meta.emtpy"), "meta.empty");
}
