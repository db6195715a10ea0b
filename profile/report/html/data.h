/* The snapshot as the page's scripts read it. */
#pragma once

#include "profile/report/formats.h"

/* JSON in which no name can end a script element. It is private to the page. */
format_function pfa_html_write_data;
