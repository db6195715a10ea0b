/* Each answer reads the processes afresh, so that no figure is ever stale. */
#include "profile/command/serve/answers.h"

#include "alloc/base/os.h"
#include "profile/command/growth/merge.h"
#include "profile/command/host/facts.h"
#include "profile/command/serve/counters.h"
#include "profile/command/serve/endings.h"
#include "profile/report/formats.h"

enum { MOST_SECONDS = 3600, MOST_PERIODS = 8 };

/* For ?seconds=N: how things stood at the start. */
struct period_start {
    struct readings readings;
    uint64_t time;
};

static struct {
    struct processes *processes;
    const struct readings *first;
    struct address_space places;
    struct counters *counters;
    size_t period_count;
    bool checks_host;
} state;

/* One request being answered. */
struct exchange {
    struct response *response;
    uint64_t process_id, seconds, debug; /* the parameters, or 0 */
    struct process *only;
    struct readings readings;
    struct arena scratch;
};

void begin_answers(struct processes *processes, const struct readings *first, bool checks_host)
{
    state.checks_host = checks_host;
    state.processes = processes;
    state.first = first;
    state.counters = new_counters(&state.places);
    count_readings(state.counters, first);
}

void release_pending(void *pending)
{
    free_readings(&((struct period_start *)pending)->readings);
    free(pending);
    state.period_count--;
}

static void decline(struct response *response, enum http_status status, const char *why)
{
    response->status = status;
    response->content_type = PLAIN_TEXT;
    write_text(response->body, why);
    write_char(response->body, '\n');
}

/* Refuses, with each process's reason, if there are none. */
static bool has_figures(struct exchange *exchange)
{
    const struct readings *readings = &exchange->readings;
    if (readings->readable_count != 0)
        return true;
    bool have_all_ended = !state.processes->includes_all;
    for (size_t i = 0; i < state.processes->count; i++) {
        const struct process *process = &state.processes->items[i];
        have_all_ended &= process->has_ended || (exchange->only && exchange->only != process);
    }
    decline(exchange->response, have_all_ended ? HTTP_GONE : HTTP_UNAVAILABLE,
            "no process that runs on profalloc can be read");
    for (size_t i = 0; i < readings->count; i++) {
        char *line =
            new_text("process %d: %s\n", readings->items[i].process_id, readings->items[i].problem);
        write_text(exchange->response->body, line);
        free(line);
    }
    return false;
}

static const struct counters *count(struct exchange *exchange)
{
    if (exchange->only && !exchange->only->counters)
        exchange->only->counters = new_counters(&state.places);
    struct counters *counters = exchange->only ? exchange->only->counters : state.counters;
    count_readings(counters, &exchange->readings);
    return counters;
}

static void answer_metrics(struct exchange *exchange)
{
    exchange->response->content_type = "text/plain; version=0.0.4; charset=utf-8";
    write_metrics(exchange->response->body, &exchange->readings, count(exchange),
                  &exchange->scratch);
}

static const struct profalloc_snapshot *snapshot_of(const struct readings *readings,
                                                    uint64_t identity)
{
    for (size_t i = 0; i < readings->count; i++) {
        if (readings->items[i].identity == identity)
            return readings->items[i].own;
    }
    return NULL;
}

/* A process that was not there at one of the two times held nothing then. */
static const struct profalloc_snapshot *growth_of(const struct profalloc_snapshot *then,
                                                  const struct profalloc_snapshot *now,
                                                  struct arena *arena)
{
    static const struct profalloc_usage no_usage;
    static const struct profalloc_memory no_memory;
    struct profalloc_snapshot *nothing = NEW(arena, struct profalloc_snapshot, 1);
    *nothing = (struct profalloc_snapshot){
        .process_id = now ? 0 : then->process_id,
        .command = now ? now->command : then->command,
        .is_exact = true,
        .total = &no_usage,
        .memory = &no_memory,
    };
    struct growth growth = find_growth(then ? then : nothing, now ? now : nothing, arena);
    return growth.snapshot ? growth.snapshot : now;
}

static const struct profalloc_snapshot *sum_growths(struct exchange *exchange)
{
    struct arena *arena = &exchange->scratch;
    struct list growths = { 0 }, rows = { 0 };
    for (size_t i = 0; i < exchange->readings.count; i++) {
        const struct reading *now = &exchange->readings.items[i];
        if (!now->snapshot)
            continue;
        const struct profalloc_snapshot *growth =
            growth_of(snapshot_of(state.first, now->identity), now->own, arena);
        add_cgroup(growth, arena);
        append_item(arena, &growths, growth);
        append_item(arena, &rows, process_row(growth, now->snapshot->command, arena));
    }
    struct list living = growths;
    for (size_t i = 0; !exchange->only && i < state.first->count; i++) {
        const struct reading *then = &state.first->items[i];
        if (then->snapshot && !snapshot_of(&exchange->readings, then->identity))
            append_item(arena, &growths, growth_of(then->own, NULL, arena));
    }
    for (const struct ended_process *ended = recent_endings(); ended && !exchange->only;
         ended = ended->next)
        append_item(arena, &rows, &ended->row);
    const struct profalloc_snapshot *sum = sum_snapshots(&growths, &state.places, arena);
    describe_sum(sum, &living, &rows, arena);
    return sum;
}

/* The latest to end with that id. For 0, the latest of all, and one that was killed before any. */
static const struct ended_process *find_ended(uint64_t process_id)
{
    const struct ended_process *found = NULL;
    for (const struct ended_process *ended = recent_endings(); ended; ended = ended->next) {
        if ((uint64_t)ended->row.process_id == process_id)
            return ended;
        if (process_id == 0 && (!found || (ended->row.was_killed && !found->row.was_killed)))
            found = ended;
    }
    return found;
}

static void write_report(struct exchange *exchange, format_function *format, const char *type)
{
    const struct ended_process *ended =
        exchange->readings.readable_count == 0 ? find_ended(exchange->process_id) : NULL;
    const struct profalloc_snapshot *last =
        ended ? load_last_profile(ended, &exchange->scratch) : NULL;
    if (!last && !has_figures(exchange))
        return;
    exchange->response->content_type = type;
    format(exchange->response->body, last ? last : sum_growths(exchange), &exchange->scratch);
}

static void answer_page(struct exchange *exchange)
{
    write_report(exchange, pfa_format_html, "text/html; charset=utf-8");
}

static void begin_period(struct exchange *exchange)
{
    if (state.period_count == MOST_PERIODS) {
        decline(exchange->response, HTTP_TOO_MANY_REQUESTS, "8 requests with seconds are waiting");
        return;
    }
    struct period_start *start = checked(malloc(sizeof *start));
    *start = (struct period_start){ exchange->readings, pfa_os_time() };
    exchange->readings = (struct readings){ 0 };
    exchange->response->pending = start;
    exchange->response->wait_nanoseconds = exchange->seconds * NANOSECONDS_PER_SECOND;
    state.period_count++;
}

static void answer_profile(struct exchange *exchange, enum pprof_value default_value)
{
    if (exchange->debug != 0) {
        write_report(exchange, pfa_format_text, PLAIN_TEXT);
        return;
    }
    if (!has_figures(exchange))
        return;
    const struct period_start *start = exchange->response->pending;
    if (exchange->seconds != 0 && !start) {
        begin_period(exchange);
        return;
    }
    struct counters *period = start ? new_counters(&state.places) : NULL;
    struct scrape scrape = { .readings = &exchange->readings, .default_value = default_value };
    if (start) {
        skip_readings(period, &start->readings);
        count_readings(period, &exchange->readings);
        scrape.earlier = &start->readings;
        scrape.seconds = (double)(pfa_os_time() - start->time) / NANOSECONDS_PER_SECOND;
    }
    scrape.counters = start ? period : count(exchange);
    exchange->response->content_type = "application/octet-stream";
    write_scraped_profile(exchange->response->body, &scrape, &exchange->scratch);
    free_counters(period);
}

static void answer_heap(struct exchange *exchange)
{
    answer_profile(exchange, PPROF_INUSE_SPACE);
}

static void answer_allocs(struct exchange *exchange)
{
    answer_profile(exchange, PPROF_ALLOC_SPACE);
}

/* Returns what is wrong with them, or NULL. */
static const char *read_parameters(const struct http_request *request, struct exchange *exchange)
{
    uint64_t process_id = UINT64_MAX, seconds = UINT64_MAX;
    if (!read_parameter(request, "pid", &process_id) || process_id == 0)
        return "bad pid: expected a process id";
    if (!read_parameter(request, "seconds", &seconds) || seconds == 0 ||
        (seconds > MOST_SECONDS && seconds != UINT64_MAX))
        return "bad seconds: expected a whole number from 1 to 3600";
    if (!read_parameter(request, "debug", &exchange->debug))
        return "bad debug: expected 0 or 1";
    exchange->process_id = process_id == UINT64_MAX ? 0 : process_id;
    exchange->seconds = seconds == UINT64_MAX ? 0 : seconds;
    return exchange->seconds && exchange->debug ? "give seconds or debug, but not both" : NULL;
}

static void read_and_answer(const struct http_request *request, struct response *response,
                            void (*answer)(struct exchange *exchange))
{
    struct exchange exchange = { .response = response };
    const char *mistake = read_parameters(request, &exchange);
    if (mistake) {
        decline(response, HTTP_BAD_REQUEST, mistake);
        return;
    }
    update_processes(state.processes);
    exchange.only = find_process(state.processes, exchange.process_id);
    bool is_served = exchange.process_id == 0 || exchange.only;
    bool is_report = answer == answer_page || (answer != answer_metrics && exchange.debug != 0);
    if (!is_served && !(is_report && find_ended(exchange.process_id))) {
        decline(response, HTTP_NOT_FOUND, "that process has ended, or is not one of those served");
        return;
    }
    if (is_served)
        exchange.readings = read_processes(state.processes, exchange.only);
    answer(&exchange);
    if (exchange.scratch.has_failed)
        decline(response, HTTP_INTERNAL_ERROR, "\nout of memory");
    free_readings(&exchange.readings);
    pfa_arena_free(&exchange.scratch);
}

void answer_request(const struct http_request *request, struct response *response)
{
    static const struct {
        const char *path;
        void (*answer)(struct exchange *exchange);
    } routes[] = {
        { "/", answer_page },
        { "/metrics", answer_metrics },
        { "/debug/pprof/heap", answer_heap },
        { "/debug/pprof/allocs", answer_allocs },
    };
    size_t i = 0;
    while (i < COUNT_OF(routes) && strcmp(request->path, routes[i].path) != 0)
        i++;
    bool wants_symbols = strcmp(request->path, "/debug/pprof/symbol") == 0;
    if (state.checks_host && !is_allowed_host(request->host)) {
        decline(response, HTTP_FORBIDDEN,
                "this server does not answer to that name: ask localhost or an address, or start "
                "it with --allow-host NAME");
    } else if (wants_symbols && request->method == HTTP_POST) {
        write_symbols(response->body, &state.places, request->body, request->body_size);
    } else if (wants_symbols) {
        /* As in Go, any number above 0 says that there are symbols. */
        write_text(response->body, "num_symbols: 1\n");
        write_symbols(response->body, &state.places, request->query, strlen(request->query));
    } else if (i == COUNT_OF(routes)) {
        decline(response, HTTP_NOT_FOUND,
                "no such path: try /, /metrics, /debug/pprof/heap or /debug/pprof/allocs");
    } else if (request->method == HTTP_POST) {
        decline(response, HTTP_METHOD_NOT_ALLOWED, "this server is read-only: use GET");
    } else {
        read_and_answer(request, response, routes[i].answer);
    }
}
