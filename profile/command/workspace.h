/* What a run needs on disk: the library, and a temporary folder for the log. */
#pragma once

struct workspace {
    char *folder;
    char *log;
    char *library; /* a path that LD_PRELOAD can hold */
    char *link;    /* to the library, if its own path would not do; otherwise NULL */
    /* Both NULL without --leaks. */
    char *socket, *scan_log;
};

struct workspace create_workspace(void);
void remove_workspace(const struct workspace *workspace);
