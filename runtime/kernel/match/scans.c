/* Have the caller scan each form of the reply, or give a scan up where its reports cost too much.
 *
 * Hyperscan's binding calls Python for each report, and few of the automata that a text could spell
 * are ever asked for. A text that is all matches is therefore read sooner by those. */
#include "match.h"

#define STEPS_FOR_A_REPORT 400
#define FEW_REPORTS 1024
#define SAMPLES 8
#define SAMPLE_SIZE 96

static int scan_part(const stipule_workspace *caller, matching *w, bool is_second, uint32_t start, uint32_t end, size_t limit) {
    size_t earlier = w->reported.count;
    w->reported.limit = limit;
    if (caller->scan(caller->scanner, is_second, (const char *)w->reply->text + start, end - start, &w->reported)) return STIPULE_SCAN_FAILED;
    for (size_t i = earlier; start && i < w->reported.count; i++) w->reported.at[i].end += start;
    return 0;
}

/* Returns how many patterns the text could spell. */
static size_t find_spellable(matching *w) {
    size_t count = 0;
    note_spellings(w);
    w->spellable = 0;
    for (uint32_t i = 0; i < w->program.matcher_count; i++)
        if (w->program.matcher[i].is_pattern && can_spell(w, w->program.matcher[i].entry)) w->spellable |= MATCHER_BIT(i), count++;
    return count;
}

/* Judge by samples, since a table of numbers may be all that is dense in a long reply. */
static int weigh_flood(const stipule_workspace *caller, matching *w, bool is_second, bool *gives_up) {
    size_t earlier = w->reported.count;
    for (uint32_t i = 0; i < SAMPLES; i++) {
        uint32_t start = w->scanned_size / SAMPLES * i;
        for (int database = is_second; database < 2; database++)
            if (scan_part(caller, w, database, start, MIN(start + SAMPLE_SIZE, w->scanned_size), SIZE_MAX)) return STIPULE_SCAN_FAILED;
    }
    *gives_up = (w->reported.count - earlier) * STEPS_FOR_A_REPORT > find_spellable(w) * SAMPLES * SAMPLE_SIZE;
    w->reported.count = earlier;
    return 0;
}

int scan_forms(const stipule_workspace *caller, matching *first, bool is_second) {
    for (matching *w = first; w && !w->is_flooded; w = w->bare) {
        size_t earlier = w->reported.count;
        size_t limit = w->words->scans_for_terms ? SIZE_MAX : earlier + FEW_REPORTS + w->scanned_size / 64;
        if (scan_part(caller, w, is_second, w->scanned_from, w->scanned_size, limit)) return STIPULE_SCAN_FAILED;
        if (w->reported.count < limit) continue;
        bool gives_up;
        w->reported.count = earlier;
        if (weigh_flood(caller, w, is_second, &gives_up)) return STIPULE_SCAN_FAILED;
        if (!gives_up && scan_part(caller, w, is_second, w->scanned_from, w->scanned_size, SIZE_MAX)) return STIPULE_SCAN_FAILED;
        for (matching *form = gives_up ? first : NULL; form; form = form->bare) {
            if (form != w) find_spellable(form);
            form->is_flooded = true, form->reported.count = 0;
        }
    }
    return 0;
}
