/* Tells the user on stderr what a run produced. */
#pragma once

#include "profile/command/log.h"

/* The brief reports of the command's own process and of any descendant that peaked higher than all
 * others, then the processes with the highest peaks. Prints nothing if there is no brief report. */
void print_brief_reports(const struct log *log, int first_process_id);

/* From the log of scans: the brief reports of the command's own process and of the descendant that
 * leaked most, then how much each process leaked. `log` tells whether one went unscanned. */
void print_scans(const struct log *scans, const struct log *log, int first_process_id);

void print_written_files(const struct log *log);

/* Names the processes in which a guard found a fault, and returns whether there is one. Before
 * that, it prints a few of their reports that the functions above have not shown. */
bool print_faults(const struct log *log, const struct log *reports);
