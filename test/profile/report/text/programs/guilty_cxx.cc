/* The faults of guilty_c.c, behind the containers of C++. Usage: guilty_cxx leak|peak|kill */
#include <csignal>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace
{

struct Request {
    std::string body;
};

std::vector<char> *table;
std::map<size_t, std::string> rows;
std::vector<std::vector<char>> upload;
Request *volatile latest;

/* The bodies are larger, but are lost only because their requests are. */
[[gnu::noinline]] void forget_requests()
{
    for (int i = 0; i < 20000; i++) {
        auto request = std::make_unique<Request>(); /* the leak */
        request->body.assign(80, 'b');
        latest = request.release();
    }
}

[[gnu::noinline]] void load_rows()
{
    for (int i = 0; i < 2000; i++)
        rows[rows.size()].assign(4000, 'r'); /* the peak */
}

[[gnu::noinline]] void read_upload()
{
    for (int i = 0; i < 8; i++)
        upload.emplace_back(1 << 20, 'u'); /* the kill */
}

} // namespace

int main(int count, char **arguments)
{
    char fault = arguments[count - 1][0];
    auto step = fault == 'l' ? forget_requests : fault == 'p' ? load_rows : read_upload;
    table = new std::vector<char>(12 << 20);
    step();
    step();
    step();
    step();
    if (fault == 'k')
        return std::raise(SIGKILL);
    rows.clear();
    if (fault == 'p')
        delete table;
    /* A leak is told from a cache only while something points to the cache. */
    asm volatile("" : : "r"(&table) : "memory");
    return 0;
}
