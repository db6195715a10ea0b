/* The full text report: which sections, in what order, and how long. */
#include "profile/report/command_parts.h"
#include "profile/report/formats.h"

enum { MOST_ROWS = 50 };

void pfa_format_text(struct writer *out, const struct profalloc_snapshot *snapshot,
                     struct arena *scratch)
{
    static section_function *const site_sections[] = {
        pfa_write_lines_section,      pfa_write_live_section,  pfa_write_growth_section,
        pfa_write_peak_section,       pfa_write_churn_section, pfa_write_totals_section,
        pfa_write_histograms_section, pfa_write_types_section, pfa_write_threads_section,
    };
    struct report report;
    if (!pfa_open_report(&report, out, snapshot, scratch))
        return;
    report.most_rows = MOST_ROWS;
    report.numbers_sites = true;
    pfa_write_summary(&report);
    if (!snapshot->other_malloc) {
        if (snapshot->scan)
            pfa_command_parts.write_scan_sections(&report);
        for (size_t i = 0; snapshot->site_count != 0 && i < COUNT_OF(site_sections); i++)
            site_sections[i](&report);
    }
    pfa_write_memory_section(&report);
    pfa_write_mappings_section(&report);
    pfa_write_other_stacks_section(&report);
    pfa_write_modules_section(&report);
}
