// A service whose RSS keeps rising. It knows nothing of profalloc, and runs until it is stopped.
#include <chrono>
#include <deque>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

struct Request {
    char text[800];
};

std::vector<char> routes;
std::deque<std::string> recent_replies;
std::unordered_map<unsigned, std::string> sessions;
Request *current_request;

[[gnu::noinline]] static std::string render(unsigned id)
{
    return std::string(2000, static_cast<char>('a' + id % 26));
}

static void remember(unsigned id)
{
    (id % 20 == 0 ? sessions[id] : recent_replies.emplace_back()) = render(id);
    if (recent_replies.size() > 10000)
        recent_replies.pop_front(); // but no session ever ends
}

static void serve(unsigned id)
{
    current_request = new Request();
    if (id % 50 == 1)
        return; // and forgets the request
    remember(id);
    delete current_request;
}

int main()
{
    routes.resize(64 << 20);
    for (unsigned id = 0;; id++) {
        serve(id);
        if (id % 100 == 0)
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}
